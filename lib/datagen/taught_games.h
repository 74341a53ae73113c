// Has a teacher with a policy judge games that were played already.
#pragma once

#include "datagen/teacher.h"

namespace plyline::datagen {

// They are numbered from `first_number`. Positions without a legal move are left out.
std::vector<TaughtGame> teach_games(Teachers& teachers, std::vector<GameEntries> games,
                                    uint64_t first_number);

}  // namespace plyline::datagen
