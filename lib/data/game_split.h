// Telling where games end in a series of entries, and dealing whole games out for validation.
#pragma once

#include <cstdint>
#include <span>

#include "data/entry.h"

namespace plyline::data {

// Whether `next` comes later in the game of `last`, allowing for positions between them that were left out.
bool continues_game(const Entry& last, const Entry& next);

// Whether the move of `last` leads to `next`: its position with both clocks, its ply and its result.
bool follows_by_move(const Entry& last, const Entry& next);

// Decided by the seed and the game's positions alone, so copies of a game all fall on one side.
bool is_validation_game(std::span<const Entry> game, double validation_share, uint64_t seed);

}  // namespace plyline::data
