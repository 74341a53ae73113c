// The pieces of a board in 24 bytes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "chess/board_bytes.h"
#include "chess/position.h"

namespace plyline::data {

// Up to 32 numbers of four bits, the first lowest.
__extension__ using Nibbles = unsigned __int128;

// By count: the bits of the first so many nibbles.
inline constexpr std::array<Nibbles, 33> kFirstNibbles = [] {
    std::array<Nibbles, 33> masks = {};
    for (size_t count = 1; count < masks.size(); ++count) {
        masks[count] = masks[count - 1] << 4 | 15;
    }
    return masks;
}();

// The occupied squares, and a chess::Piece for each in ascending order. Spare nibbles are 0.
class PackedBoard {
public:
    PackedBoard() = default;
    PackedBoard(chess::Bitboard occupied, const std::array<uint64_t, 2>& pieces)
        : pieces_{pieces[0], pieces[1]}, occupied_(occupied) {}
    explicit PackedBoard(const chess::Position& position);

    // The pieces alone.
    chess::Position unpack() const;

    chess::Bitboard occupied() const { return occupied_; }
    int size() const { return chess::count(occupied_); }
    const uint8_t* piece_bytes() const { return reinterpret_cast<const uint8_t*>(&pieces_); }

    // For this and remove(), the square must be occupied.
    chess::Piece piece_on(chess::Square square) const {
        const unsigned place = place_of(square);
        return static_cast<chess::Piece>(piece_bytes()[place / 2] >> (place % 2 * 4) & 15);
    }

    void remove(chess::Square square) {
        const Lanes moved_down = pieces_ >> 4 | __builtin_shufflevector(pieces_, Lanes{}, 1, 2) << 60;
        pieces_ = splice(pieces_, moved_down, place_of(square));
        occupied_ ^= bit(square);
    }

    // Replaces any piece there, without a branch.
    void put(chess::Piece piece, chess::Square square) {
        const unsigned place = place_of(square);
        const Lanes moved_up = pieces_ << 4 | __builtin_shufflevector(Lanes{}, pieces_, 1, 2) >> 60;
        const Lanes later = splice(pieces_, moved_up, 32 * (occupied_ >> index_of(square) & 1));
        const Lanes everywhere = Lanes{} + static_cast<uint64_t>(piece) * 0x1111111111111111;
        pieces_ = splice(splice(pieces_, everywhere, place), later, place + 1);
        occupied_ |= bit(square);
    }

    bool operator==(const PackedBoard& other) const {
        return occupied_ == other.occupied_ && pieces_[0] == other.pieces_[0] &&
               pieces_[1] == other.pieces_[1];
    }

private:
    // Nibbles in a vector register, which leaves the integer ones to a decoder. Aligned so as not to pad.
    using Lanes [[gnu::vector_size(16), gnu::aligned(8)]] = uint64_t;

    // The first `count` nibbles of one, and the rest of the other.
    static Lanes splice(Lanes first, Lanes rest, size_t count) {
        Lanes mask;
        std::memcpy(&mask, &kFirstNibbles[count], sizeof mask);
        return (first & mask) | (rest & ~mask);
    }

    unsigned place_of(chess::Square square) const { return chess::count(occupied_ & squares_below(square)); }

    Lanes pieces_;
    chess::Bitboard occupied_;
};

inline PackedBoard::PackedBoard(const chess::Position& position)
    : PackedBoard(position.occupied(),
                  pack_nibbles(position.board(), position.occupied(), chess::Color::white,
                               {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})) {}

inline chess::Position PackedBoard::unpack() const {
    chess::Position position;
    Nibbles left = Nibbles{pieces_[1]} << 64 | pieces_[0];
    for (const chess::Square square : chess::SquaresOf(occupied_)) {
        position.put(static_cast<chess::Piece>(left & 15), square);
        left >>= 4;
    }
    return position;
}

}  // namespace plyline::data
