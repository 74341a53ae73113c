// How often a net's first choice is the move that was played, with error bars that count games.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "leela/data/convert/played_moves.h"

namespace plyline::leela {

// For each move of each game in turn, whether the net chose it.
using MoveHits = std::vector<bool>;

// From what net-eval prints for those moves' positions. Throws Error.
MoveHits read_move_hits(std::span<const PlayedGame> games, const std::string& path);

struct ShareEstimate {
    double share = 0;
    std::optional<double> margin;  // Half of the 95% interval. Nothing if there are too few games to tell.
};

struct GameCount {
    double hits = 0;  // Or a difference in hits.
    double moves = 0;
};

// All hits over all moves. The moves of one game are alike, so the margin comes from the spread of games.
ShareEstimate estimate_share(std::span<const GameCount> games);

struct MoveAccuracy {
    uint64_t games = 0;
    uint64_t positions = 0;
    ShareEstimate after;
    std::optional<ShareEstimate> before;
    std::optional<ShareEstimate> gain;  // Paired, so its margin is the smaller.
};

// Of the moves that follow the first `skipped_plies` of each game.
MoveAccuracy measure_accuracy(std::span<const PlayedGame> games, const std::optional<MoveHits>& before,
                              const MoveHits& after, size_t skipped_plies);

}  // namespace plyline::leela
