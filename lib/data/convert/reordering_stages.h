// The stages of a conversion that must see all the games before they give the first. Each reads its whole
// source as it is made, into at most `memory` bytes and temporary files.
#pragma once

#include <memory>

#include "data/convert/game_source.h"

namespace plyline::data {

// Every order is equally likely, and the same for any amount of memory.
std::unique_ptr<GameSource> shuffle_games(GameSource& source, uint64_t seed, size_t memory);

// The same among the orders in which each input's games keep their own.
std::unique_ptr<GameSource> interleave_inputs(GameSource& source, uint64_t seed, size_t memory);

// Leaves out positions without a score, and of the others keeps the first of each. For an output of `detail`
// boards, positions are the same if the mover sees the same board.
std::unique_ptr<GameSource> remove_duplicates(GameSource& source, Detail detail, size_t memory,
                                              uint64_t& removed);

}  // namespace plyline::data
