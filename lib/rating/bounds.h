// Players who only won, or only lost, against the rest have no finite rating. They are left out of the fit
// and then placed where their record has an even chance: a floor or a ceiling.
#pragma once

#include <optional>
#include <vector>

#include "rating/groups.h"
#include "rating/problem.h"

namespace plyline::rating {

enum class Bound { none, floor, ceiling };

struct BoundedPlayer {
    Player player;
    Bound bound;
    std::vector<Pairing> record;  // The wins of a floor, or the losses of a ceiling.

    Player opponent(const Pairing& pairing) const {
        return pairing.white == player ? pairing.black : pairing.white;
    }
};

struct PoolShape {
    std::vector<BoundedPlayer> bounded;  // In the order in which to place them.
    std::vector<Bound> bounds;           // By player.
    bool is_joined = true;               // Whether all the others are one group, on which every bound rests.
};

// Where no group is larger than another, that of `anchor` is fitted.
PoolShape find_pool_shape(const Problem& problem, std::optional<Player> anchor);

// The strength at which the player's record has the given chance.
double strength_for_chance(const BoundedPlayer& bounded, const Estimate& estimate, double chance);

}  // namespace plyline::rating
