// The games in the folder of an experiment or a climb: who played them, which still count, and their ranking.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "rating/standings.h"

namespace plyline::experiment {

namespace fs = std::filesystem;

inline constexpr const char* kBaselineName = "master";

// By player's name. Games of plyline 0.1.0 have none.
using Signatures = std::map<std::string, std::set<std::string>>;

// Adds those of the file, if it exists. Returns whether each name still stands for one player.
bool add_signatures(const fs::path& pgn, Signatures& players);

// match-run starts again below the old games once an engine or a setting has changed. This drops those, which
// would count beside the new ones, from the same openings.
void keep_last_match(const fs::path& pgn, Log& log);

// As `ordo-rank -a 0 -A BASELINE -D -s 200` rates them.
rating::Standings rank_games(const fs::path& folder);

std::string ranking_json(const rating::Standings& standings);

// Writes ordo.json for programs and ordo.out for people. If the games give no ranking, it removes both.
rating::Standings update_ranking(const fs::path& folder, Log& log);

// By falling rating plus so many errors.
std::vector<std::string> ranked_names(const rating::Standings& standings, double errors,
                                      uint64_t least_games = 0);

}  // namespace plyline::experiment
