// The layout of fastchess's config.json.
#pragma once

#include <nlohmann/json.hpp>

#include "commands/match/flag_values.h"
#include "match/match.h"

namespace plyline::match {

// These two throw nlohmann::json::exception for a missing field.

// The flags that have the same effect.
std::vector<GivenFlag> fastchess_flags(const nlohmann::json& config);

// Nothing for more than two engines, where fastchess starts again too.
std::optional<SavedMatch> fastchess_match(const nlohmann::json& config);

// The field "stats", which scripts read.
nlohmann::json fastchess_stats(const Scoreboard& board);

}  // namespace plyline::match
