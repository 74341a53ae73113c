// Games whose moves are drawn from a teacher's policy. Many are played at once, so that the net gets batches,
// and the evaluation that chooses a move also labels its position.
#pragma once

#include "datagen/gen/game_maker.h"

namespace plyline::datagen {

// Both give a game for each number from `first`.
std::vector<MadeGame> play_by_policy(Generator& generator, uint64_t first, uint64_t count);
std::vector<MadeGame> label_by_policy(Generator& generator, uint64_t first, std::vector<GameEntries> roots);

}  // namespace plyline::datagen
