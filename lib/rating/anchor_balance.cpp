#include "rating/anchor_balance.h"

#include <algorithm>
#include <cmath>

#include "rating/model.h"

namespace plyline::rating {
namespace {

// One Gauss-Newton step. `mobility` is 1 for a player who moves and 0 for an anchor.
double balancing_shift(const Problem& problem, const Estimate& estimate,
                       const std::vector<double>& mobility) {
    struct Balance {
        double games = 0;
        double surplus = 0;
        double slope = 0;  // Of the expected points, by the shift.
    };
    std::vector<Balance> balances(problem.players);
    for (const Pairing& pairing : problem.pairings) {
        const double score = expected_score(estimate.white_lead(pairing));
        const double surplus = pairing.points() - pairing.games() * score;
        const double slope =
            pairing.games() * score * (1 - score) * (mobility[pairing.white] - mobility[pairing.black]);
        for (const auto& [player, sign] : {std::pair(pairing.white, 1.0), {pairing.black, -1.0}}) {
            balances[player].games += pairing.games();
            balances[player].surplus += sign * surplus;
            balances[player].slope += sign * slope;
        }
    }
    double pull = 0;
    double curvature = 0;
    for (const Balance& balance : balances) {
        if (balance.games > 0) {
            pull += balance.surplus * balance.slope / balance.games;
            curvature += balance.slope * balance.slope / balance.games;
        }
    }
    return curvature > 0 ? std::clamp(pull / curvature, -1.0, 1.0) : 0;
}

}  // namespace

void balance_against_anchors(const Problem& problem, Estimate& estimate) {
    constexpr int kMostSteps = 20;
    constexpr double kTolerance = 1e-6;
    std::vector<double> mobility(problem.players, 1);
    for (const FixedAnchor& anchor : problem.assumptions.fixed) {
        mobility[anchor.player] = 0;
    }
    for (int steps = 0; steps < kMostSteps; ++steps) {
        const double shift = balancing_shift(problem, estimate, mobility);
        for (Player player = 0; player < problem.players; ++player) {
            estimate.strengths[player] += mobility[player] * shift;
        }
        if (std::abs(shift) < kTolerance) {
            return;
        }
    }
}

}  // namespace plyline::rating
