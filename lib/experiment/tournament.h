// easy-train's rounds of games against the baseline: who plays next, and the journal of who has played.
//
// rounds.tsv says what is in out.pgn. A round begins as rounds.tsv.next, which has its lines too, and is
// played into out_temp.pgn. It counts from the moment that out.pgn.next exists. So a kill leaves a round
// either to continue or to put in place.
#pragma once

#include "experiment/games.h"

namespace plyline::experiment {

using Nets = std::vector<std::string>;  // By their paths from the folder.

struct RoundPolicy {
    uint64_t least_games = 0;   // For every net.
    uint64_t most_games = 0;    // For the most promising.
    uint64_t rated_games = 0;   // With fewer that can be rated, a net has no result.
    uint64_t round_games = 0;   // For each net of a round.
    double explore_factor = 0;  // A net's promise is its rating plus so many errors.
    uint64_t kept_nets = 0;     // 0 keeps all.
};

struct Round {
    uint64_t number = 0;
    Nets nets;                   // None if there is nothing to play yet.
    uint64_t games = 0;          // For each net.
    uint64_t first_opening = 1;  // A round goes on where the last one ended.
};

struct Plan {
    Round round;
    Nets pruned;   // For the caller to delete.
    Nets unrated;  // They have had their games, and have no result.
    Nets best;     // The others, by rating minus error.
};

// By net, whether or not its file is still there. It first finishes what a kill has interrupted.
std::map<std::string, uint64_t> games_played(const fs::path& folder);

// A ranking has one baseline and one set of limits. Unless these players are who they were in out.pgn, this
// sets the games so far aside and returns false. For games without signatures, only the flags can tell.
bool confirm_players(const fs::path& folder, Signatures players, bool have_flags_changed, Log& log);

// Adds the games of the open round to the others, if confirm_players() accepts them.
bool close_round(const fs::path& folder, Log& log);

// Writes the ranking, and opens a round unless one is open. `nets` are those that can play.
Plan plan_round(const fs::path& folder, const RoundPolicy& policy, Nets nets, Log& log);

}  // namespace plyline::experiment
