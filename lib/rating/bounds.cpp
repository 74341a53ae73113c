#include "rating/bounds.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "rating/model.h"

namespace plyline::rating {
namespace {

// The players to fit: those in a group of several, those with a prior, and someone in every island.
std::vector<bool> choose_fitted(const Problem& problem, const Groups& groups, std::optional<Player> anchor) {
    const std::vector<std::vector<Player>> members = groups.members();
    std::vector<bool> is_fitted(problem.players);
    std::vector<double> games(problem.players);
    for (const Pairing& pairing : problem.pairings) {
        games[pairing.white] += pairing.games();
        games[pairing.black] += pairing.games();
    }
    for (Player player = 0; player < problem.players; ++player) {
        is_fitted[player] = members[groups.of_player[player]].size() > 1;
    }
    for (const Player player : problem.assumptions.anchored_players()) {
        is_fitted[player] = true;
    }
    for (const std::vector<Player>& island : find_islands(problem).members()) {
        const auto claim = [&](Player player) {
            return std::tuple<bool, bool, double>(is_fitted[player], player == anchor, games[player]);
        };
        is_fitted[std::ranges::max(island, {}, claim)] = true;
    }
    return is_fitted;
}

// Gives a bound to each unplaced player who beat or lost to a placed one. If `is_strict`, a floor rests only
// on a fitted player or another floor, and likewise a ceiling. Returns whether it placed anyone.
bool extend_bounds(const Problem& problem, bool is_strict, std::vector<bool>& is_placed, PoolShape& shape) {
    std::vector<Player> found;
    const auto offer = [&](Player player, Player opponent, Bound bound) {
        const bool is_sound = shape.bounds[opponent] == Bound::none || shape.bounds[opponent] == bound;
        if (shape.bounds[player] == Bound::none && !is_placed[player] && is_placed[opponent] &&
            (is_sound || !is_strict)) {
            shape.bounds[player] = bound;
            found.push_back(player);
        }
    };
    for (const Pairing& pairing : problem.pairings) {
        offer(pairing.white, pairing.black, pairing.white_scored() ? Bound::floor : Bound::ceiling);
        offer(pairing.black, pairing.white, pairing.black_scored() ? Bound::floor : Bound::ceiling);
    }
    std::ranges::sort(found);
    for (const Player player : found) {
        is_placed[player] = true;
        shape.bounded.push_back({player, shape.bounds[player]});
    }
    return !found.empty();
}

void gather_records(const Problem& problem, PoolShape& shape) {
    std::vector<BoundedPlayer*> entries(problem.players);
    for (BoundedPlayer& bounded : shape.bounded) {
        entries[bounded.player] = &bounded;
    }
    for (const Pairing& pairing : problem.pairings) {
        const Player winner = pairing.white_scored() ? pairing.white : pairing.black;
        const Player loser = pairing.white_scored() ? pairing.black : pairing.white;
        if (shape.bounds[winner] == Bound::floor) {
            entries[winner]->record.push_back(pairing);
        }
        if (shape.bounds[loser] == Bound::ceiling) {
            entries[loser]->record.push_back(pairing);
        }
    }
}

}  // namespace

PoolShape find_pool_shape(const Problem& problem, std::optional<Player> anchor) {
    const Groups groups = find_groups(problem);
    std::vector<bool> is_placed = choose_fitted(problem, groups, anchor);
    PoolShape shape{.bounds = std::vector<Bound>(problem.players, Bound::none)};
    const auto some_fitted = static_cast<size_t>(std::ranges::find(is_placed, true) - is_placed.begin());
    for (Player player = 0; player < problem.players; ++player) {
        if (is_placed[player] && groups.of_player[player] != groups.of_player[some_fitted]) {
            shape.is_joined = false;
        }
    }
    while (true) {
        if (extend_bounds(problem, true, is_placed, shape)) {
            continue;
        }
        if (!extend_bounds(problem, false, is_placed, shape)) {
            break;
        }
        shape.is_joined = false;
    }
    gather_records(problem, shape);
    return shape;
}

double strength_for_chance(const BoundedPlayer& bounded, const Estimate& estimate, double chance) {
    constexpr double kFarthest = 50;  // Logits from an opponent.
    const DrawModel model(estimate.draw_rate);
    const double sign = bounded.bound == Bound::floor ? 1 : -1;
    double least = std::numeric_limits<double>::infinity();
    double most = -least;
    for (const Pairing& pairing : bounded.record) {
        least = std::min(least, estimate.strengths[bounded.opponent(pairing)]);
        most = std::max(most, estimate.strengths[bounded.opponent(pairing)]);
    }
    return find_crossing(least - kFarthest, most + kFarthest, [&](double strength) {
        double log_chance = 0;
        for (const Pairing& pairing : bounded.record) {
            const double advantage =
                pairing.white == bounded.player ? estimate.advantage : -estimate.advantage;
            const double lead = strength + advantage - estimate.strengths[bounded.opponent(pairing)];
            log_chance += pairing.games() * std::log(model.chances(expected_score(sign * lead)).win);
        }
        return sign * (log_chance - std::log(chance));
    });
}

}  // namespace plyline::rating
