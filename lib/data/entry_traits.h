// What the data tools need to know of a net that learns from entries.
#pragma once

#include <array>
#include <cstdint>

#include "data/filter_settings.h"

namespace plyline::data {

struct EntryTraits {
    double pawn_score = 0;  // What 100 centipawns are in its training data.
    FilterRecipe filters;   // Its original trainer's.
    // By colour and the square of its king: the bucket of that side's inputs.
    std::array<std::array<uint16_t, 64>, 2> king_buckets = {};
};

}  // namespace plyline::data
