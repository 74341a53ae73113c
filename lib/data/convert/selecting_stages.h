// The stages of a conversion that choose among the games and positions as they pass.
#pragma once

#include <memory>

#include "data/convert/game_source.h"
#include "data/filter_settings.h"

namespace plyline::data {

// Here and in the reordering stages, the source and any counter must outlive the stage.

// Games of a detail for which the recipe has no filter pass whole, positions without a score too.
std::unique_ptr<GameSource> filter_games(GameSource& source, const FilterRecipe& recipe, uint64_t seed,
                                         uint64_t& dropped);

// Each position as a game of its own.
std::unique_ptr<GameSource> split_into_positions(GameSource& source);

// Each game with the chance `share`.
std::unique_ptr<GameSource> sample_games(GameSource& source, double share, uint64_t seed);

}  // namespace plyline::data
