// The mover's frame, and the symmetries by which canonical input formats normalise a position.
#pragma once

#include <cstdint>

#include "chess/position.h"

namespace plyline::leela {

// Applied in this order. The values are those of a training record's flags.
struct Transform {
    static constexpr uint8_t kFlip = 1;       // Files reversed.
    static constexpr uint8_t kMirror = 2;     // Ranks reversed.
    static constexpr uint8_t kTranspose = 4;  // About the a8-h1 diagonal.
    static constexpr uint8_t kAll = 7;

    uint8_t steps = 0;

    chess::Bitboard apply(chess::Bitboard squares) const {
        return steps == 0 ? squares : apply_steps(squares);
    }
    chess::Bitboard undo(chess::Bitboard squares) const;
    chess::Square apply(chess::Square square) const { return chess::lowest(apply(chess::bit(square))); }
    chess::Square undo(chess::Square square) const { return chess::lowest(undo(chess::bit(square))); }

    bool operator==(const Transform&) const = default;

private:
    chess::Bitboard apply_steps(chess::Bitboard squares) const;
};

constexpr chess::Bitboard reverse_files(chess::Bitboard squares) {
    squares = (squares >> 1 & 0x5555555555555555) | (squares & 0x5555555555555555) << 1;
    squares = (squares >> 2 & 0x3333333333333333) | (squares & 0x3333333333333333) << 2;
    return (squares >> 4 & 0x0F0F0F0F0F0F0F0F) | (squares & 0x0F0F0F0F0F0F0F0F) << 4;
}

// Ranks are reversed when Black moves. Each of these is its own inverse.
constexpr chess::Bitboard in_frame_of(chess::Color mover, chess::Bitboard squares) {
    return mover == chess::Color::black ? __builtin_bswap64(squares) : squares;
}
constexpr chess::Square in_frame_of(chess::Color mover, chess::Square square) {
    return mover == chess::Color::black ? chess::flip_rank(square) : square;
}

// What the canonical formats apply to this position, after it is put in the mover's frame.
Transform canonical_transform(const chess::Position& position);

}  // namespace plyline::leela
