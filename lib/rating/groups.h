// Which players the games allow to be compared. Anchors count as linked to each other, and so do relations.
#pragma once

#include <cstdint>
#include <vector>

#include "rating/problem.h"

namespace plyline::rating {

struct Groups {
    std::vector<uint32_t> of_player;  // Numbered from 0.
    uint32_t count = 0;

    std::vector<std::vector<Player>> members() const;
};

// Players joined by any games at all.
Groups find_islands(const Problem& problem);

// Players of whom each took points from each, directly or through others. Only within such a group are
// differences finite.
Groups find_groups(const Problem& problem);

// Makes each island one group, by sharing about that many draws among the pairings that link two groups.
void soften_one_way_links(Problem& problem, const Groups& groups, double draws);

// False if the likeliest white advantage is infinite or could be anything, as when colours never change.
bool can_fit_advantage(const Problem& problem);

}  // namespace plyline::rating
