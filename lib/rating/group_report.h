// Explains which players the games leave unconnected.
#pragma once

#include <string>
#include <vector>

#include "rating/problem.h"

namespace plyline::rating {

// Every group and its members, in Ordo's layout. It looks at the games alone, whatever the anchors.
std::string format_groups(const Results& results);

// One line.
std::string summarise_groups(const Problem& problem, const std::vector<std::string>& names);

}  // namespace plyline::rating
