// Each player's results against each opponent, in Ordo's layout and in that of EloStat's three files.
#pragma once

#include <string>

#include "rating/standings.h"

namespace plyline::rating {

std::string format_head_to_head(const Standings& standings, int decimals);

// rating.dat, programs.dat and general.dat.
std::string format_elostat_ratings(const Standings& standings, int decimals);
std::string format_elostat_programs(const Standings& standings, int decimals);
std::string format_elostat_general(const Standings& standings);

}  // namespace plyline::rating
