// Turns a board of one byte a square into denser forms, a vector at a time and without a branch.
#pragma once

#include <array>
#include <cstdint>

#include "chess/bitboard.h"

namespace plyline::chess {

// For each of a Piece's four bits, the squares that have it set.
std::array<Bitboard, 4> squares_by_bit(const std::array<Piece, 64>& board);

// codes[piece], of four bits, for up to 32 occupied squares in ascending order and the first lowest. The rest
// is 0. The ranks are counted from `side`'s.
std::array<uint64_t, 2> pack_nibbles(const std::array<Piece, 64>& board, Bitboard occupied, Color side,
                                     const std::array<uint8_t, 16>& codes);

}  // namespace plyline::chess
