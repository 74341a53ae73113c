// What the net sees: rows of its tables, for the board and for each legal move, from the mover's side.
//
// Beside pieces and squares they tell what the attack maps show, such as which pieces are loose and how much
// room a king has. None says what is good, and none looks at the opponent's replies.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "chess/position.h"

namespace plyline::tinychess {

inline constexpr size_t kBoardRows = 812;
inline constexpr size_t kMoveRows = 1278;

// One row of each group.
using MoveFeatures = std::array<uint16_t, 13>;

// Appends to `rows`.
void add_board_features(const chess::Position& position, std::vector<uint16_t>& rows);

// Appends to `features`. `previous` is the mover's own last move, or no move.
void add_move_features(const chess::Position& position, chess::Move previous,
                       std::span<const chess::Move> moves, std::vector<MoveFeatures>& features);

}  // namespace plyline::tinychess
