// What the data tools need to know of a net that learns from entries.
#pragma once

namespace plyline::data {

struct EntryTraits {
    double pawn_score = 0;  // What 100 centipawns are in its training data.
};

}  // namespace plyline::data
