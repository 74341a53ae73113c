// The rating list as one JSON object.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rating/standings.h"

namespace plyline::rating {

// The names that queries picked, where they were asked.
struct Picks {
    std::optional<std::string> best;
    std::optional<std::vector<std::string>> next;
};

std::string format_json(const Standings& standings, const RankingSettings& settings, const Picks& picks);

}  // namespace plyline::rating
