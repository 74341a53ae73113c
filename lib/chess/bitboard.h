// Sets of squares, one bit each.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "chess/types.h"

namespace plyline::chess {

using Bitboard = uint64_t;

inline constexpr Bitboard kDarkSquares = 0xAA55AA55AA55AA55;

constexpr Bitboard bit(Square square) {
    return Bitboard{1} << index_of(square);
}
constexpr Bitboard file_squares(int file) {
    return Bitboard{0x0101010101010101} << file;
}
constexpr Bitboard rank_squares(int rank) {
    return Bitboard{0xFF} << (8 * rank);
}
constexpr Bitboard back_rank(Color color) {
    return rank_squares(relative_rank(color, 0));
}

// The squares with a lower index.
constexpr Bitboard squares_below(Square square) {
    return bit(square) - 1;
}

constexpr bool contains(Bitboard squares, Square square) {
    return (squares & bit(square)) != 0;
}
constexpr int count(Bitboard squares) {
    return std::popcount(squares);
}
constexpr bool has_several(Bitboard squares) {
    return (squares & (squares - 1)) != 0;
}

// Square::none for the empty set.
constexpr Square lowest(Bitboard squares) {
    return square_at(std::countr_zero(squares));
}

// The set must not be empty.
constexpr Square highest(Bitboard squares) {
    return square_at(63 - std::countl_zero(squares));
}

// By a rank's eight bits: the files that are set, in ascending order, a byte each from the lowest.
inline constexpr std::array<uint64_t, 256> kFilesOfRank = [] {
    std::array<uint64_t, 256> files = {};
    for (unsigned rank = 1; rank < files.size(); ++rank) {
        files[rank] = files[rank & (rank - 1)] << 8 | static_cast<unsigned>(std::countr_zero(rank));
    }
    return files;
}();

// The square with `place` others of the set below it; there must be one. Takes no branch: the ranks are
// counted side by side, a byte each, and a multiplication makes those counts running totals.
constexpr Square nth_square(Bitboard squares, unsigned place) {
    constexpr uint64_t kOnes = 0x0101010101010101;
    uint64_t counts = squares - (squares >> 1 & 0x55 * kOnes);
    counts = (counts & 0x33 * kOnes) + (counts >> 2 & 0x33 * kOnes);
    const uint64_t totals = ((counts + (counts >> 4)) & 0x0F * kOnes) * kOnes;
    const int rank_start = 8 * std::popcount((((place | 0x80) * kOnes) - totals) & 0x80 * kOnes);
    const uint64_t place_in_rank = place - (totals << 8 >> rank_start & 0xFF);
    const uint64_t file = kFilesOfRank[squares >> rank_start & 0xFF] >> (8 * place_in_rank) & 7;
    return square_at(rank_start + static_cast<int>(file));
}

// Every square moved one rank in the direction of that colour's pawns.
constexpr Bitboard pushed(Color color, Bitboard squares) {
    return color == Color::white ? squares << 8 : squares >> 8;
}

// for (Square square : SquaresOf(set)) visits a set in ascending order.
class SquaresOf {
public:
    explicit constexpr SquaresOf(Bitboard squares) : left_(squares) {}

    constexpr SquaresOf begin() const { return *this; }
    static constexpr SquaresOf end() { return SquaresOf(0); }
    constexpr Square operator*() const { return lowest(left_); }
    constexpr void operator++() { left_ &= left_ - 1; }
    constexpr bool operator==(const SquaresOf&) const = default;

private:
    Bitboard left_;
};

}  // namespace plyline::chess
