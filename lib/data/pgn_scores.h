// The evaluations in a game's comments, whichever program wrote them, restated in one way.
#pragma once

#include <optional>
#include <vector>

#include "chess/pgn_replay.h"

namespace plyline::data {

// For the side to move.
struct PgnScore {
    int value = 0;  // Centipawns, or plies to mate: above 0 for the side that gives it.
    bool is_mate = false;

    bool operator==(const PgnScore&) const = default;
};

struct PgnScores {
    // Of the position before each move, and then of the last position.
    std::vector<std::optional<PgnScore>> by_ply;
    bool is_analysis = false;  // Added afterwards as [%eval], rather than given by the players.
};

PgnScores read_pgn_scores(const chess::PgnMainLine& line);

}  // namespace plyline::data
