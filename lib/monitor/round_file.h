// The score so far of the round in play, from a PGN file that a match is still writing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "match/elo.h"

namespace plyline::monitor {

// From the side of `player`, which is never the baseline.
struct RoundScore {
    std::string player;
    std::string opponent;
    uint64_t wins = 0;
    uint64_t draws = 0;
    uint64_t losses = 0;
    match::EloEstimate estimate;  // From the complete pairs, if games come in pairs.

    uint64_t games() const { return wins + draws + losses; }
};

// A game counts once its last token is there.
std::vector<RoundScore> read_round(const std::string& path);

// "+12 =30 -8".
std::string score_text(const RoundScore& score);

// "+28 ± 61", or as much of it as the games show.
std::string elo_text(const RoundScore& score);

}  // namespace plyline::monitor
