// The pieces of a board in 24 bytes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "chess/position.h"

namespace plyline::data {

// Up to 32 numbers of four bits, the first lowest.
__extension__ using Nibbles = unsigned __int128;

constexpr Nibbles repeated_nibble(unsigned value) {
    const uint64_t half = value * uint64_t{0x1111111111111111};
    return Nibbles{half} << 64 | half;
}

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
    PackedBoard(chess::Bitboard occupied, Nibbles pieces) : occupied_(occupied) { set_pieces(pieces); }

    explicit PackedBoard(const chess::Position& position) : occupied_(position.occupied()) {
        Nibbles pieces = 0;
        for (chess::Bitboard left = occupied_; left != 0; left ^= bit(chess::highest(left))) {
            pieces = pieces << 4 | static_cast<unsigned>(index_of(position.piece_on(chess::highest(left))));
        }
        set_pieces(pieces);
    }

    chess::Bitboard occupied() const { return occupied_; }
    int size() const { return chess::count(occupied_); }
    Nibbles pieces() const { return Nibbles{halves_[1]} << 64 | halves_[0]; }
    const uint8_t* piece_bytes() const { return reinterpret_cast<const uint8_t*>(halves_.data()); }

    // In these, `square` and `from` must be occupied.
    chess::Piece piece_on(chess::Square square) const {
        const int place = place_of(square);
        return static_cast<chess::Piece>(halves_[place / 16] >> (place % 16 * 4) & 15);
    }

    void remove(chess::Square square) {
        const Nibbles before = kFirstNibbles[place_of(square)];
        set_pieces((pieces() & before) | (pieces() >> 4 & ~before));
        occupied_ ^= bit(square);
    }

    // `piece` is the one on `from`. It replaces any on `to`, without a branch.
    void move(chess::Piece piece, chess::Square from, chess::Square to) {
        remove(from);
        const int place = place_of(to);
        const Nibbles before = kFirstNibbles[place];
        const Nibbles through = kFirstNibbles[place + 1];
        const Nibbles if_capture = kFirstNibbles[32 * (occupied_ >> index_of(to) & 1)];
        const Nibbles rest = (pieces() & if_capture) | (pieces() << 4 & ~if_capture);
        set_pieces((pieces() & before) | (repeated_nibble(index_of(piece)) & (through ^ before)) |
                   (rest & ~through));
        occupied_ |= bit(to);
    }

    bool operator==(const PackedBoard&) const = default;

private:
    int place_of(chess::Square square) const { return chess::count(occupied_ & squares_below(square)); }
    void set_pieces(Nibbles pieces) {
        halves_ = {static_cast<uint64_t>(pieces), static_cast<uint64_t>(pieces >> 64)};
    }

    chess::Bitboard occupied_;
    std::array<uint64_t, 2> halves_;  // Not Nibbles, whose alignment would pad the class.
};

}  // namespace plyline::data
