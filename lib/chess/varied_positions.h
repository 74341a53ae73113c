// Positions of every kind, made from nothing, for checking and timing what evaluates them.
#pragma once

#include <vector>

#include "chess/position.h"

namespace plyline::chess {

// Always the same ones, from seeded random games. Any 60 in a row have each side to move with each number of
// pieces from 3 to 32. Captures tend to be answered, so material is seldom far from level. None is in check.
std::vector<Position> varied_positions(size_t count);

}  // namespace plyline::chess
