#include "rating/solver.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "rating/anchor_balance.h"
#include "rating/groups.h"
#include "rating/model.h"

namespace plyline::rating {
namespace {

// A step that changes no game's lead by more than a logit is safe. A longer one is shortened to the length
// at which the logistic likelihood is sure to rise.
double safe_share(double longest_change) {
    return longest_change <= 1 ? 1 : std::log1p(longest_change) / longest_change;
}

double longest_change(const Problem& problem, const std::vector<double>& step) {
    double longest = 0;
    for (const Pairing& pairing : problem.pairings) {
        longest = std::max(longest, std::abs(step[pairing.white] + step.back() - step[pairing.black]));
    }
    return longest;
}

}  // namespace

Solver::Solver(const Problem& problem) : system_(problem), is_held_(problem.players + 1) {
    const Groups islands = find_islands(problem);
    std::vector<bool> has_origin(islands.count);
    for (const Player player : problem.assumptions.anchored_players()) {
        has_origin[islands.of_player[player]] = true;
    }
    for (const FixedAnchor& anchor : problem.assumptions.fixed) {
        is_held_[anchor.player] = 1;
    }
    for (Player player = 0; player < problem.players; ++player) {
        if (!has_origin[islands.of_player[player]]) {
            has_origin[islands.of_player[player]] = true;
            is_held_[player] = 1;
        }
    }
}

Estimate Solver::first_guess(const Problem& problem) {
    const Assumptions& assumptions = problem.assumptions;
    const auto anchors = static_cast<double>(assumptions.fixed.size() + assumptions.loose.size());
    double mean = 0;
    for (const FixedAnchor& anchor : assumptions.fixed) {
        mean += anchor.strength / anchors;
    }
    for (const LooseAnchor& anchor : assumptions.loose) {
        mean += anchor.strength.mean / anchors;
    }
    Estimate estimate{std::vector<double>(problem.players, mean), assumptions.advantage.value,
                      assumptions.draw_rate.value};
    for (const FixedAnchor& anchor : assumptions.fixed) {
        estimate.strengths[anchor.player] = anchor.strength;
    }
    return estimate;
}

// The likelihood's gradient is that of the points equations with each game weighted by 1 + 1 / root.
void Solver::measure_games(const Problem& problem, const Estimate& estimate) {
    const bool uses_likelihood = problem.assumptions.uses_likelihood;
    const bool needs_draws = uses_likelihood || problem.assumptions.draw_rate.is_fitted;
    const DrawModel model(estimate.draw_rate);
    gradient_.assign(problem.players + 1, 0);
    double advantage_gradient = 0;
    double draw_gradient = 0;
    double draw_curvature = 0;
    const std::span<NewtonSystem::Link> links = system_.links();
    // A pass of its own, so that the calls to exp() do not break up the arithmetic of the next.
    for (size_t index = 0; index < problem.pairings.size(); ++index) {
        links[index].curvature = expected_score(estimate.white_lead(problem.pairings[index]));
    }
    for (size_t index = 0; index < problem.pairings.size(); ++index) {
        const Pairing& pairing = problem.pairings[index];
        const double games = pairing.games();
        const double score = links[index].curvature;
        const double spread = score * (1 - score);
        const double surplus = pairing.points() - games * score;
        double weight = 1;
        if (needs_draws) {
            const double root = model.root(score);
            const double inverse_root = 1 / root;
            const double draw = 4 * spread / (1 + root);
            draw_gradient += pairing.draws - games * draw;
            draw_curvature += games * draw * (1 - draw - (1 - 4 * spread) * inverse_root);
            if (uses_likelihood) {
                weight += inverse_root;
                draw_gradient += (4 * score - 2) * inverse_root * surplus;
            }
        }
        links[index].curvature = weight * games * spread;
        gradient_[pairing.white] += weight * surplus;
        gradient_[pairing.black] -= weight * surplus;
        advantage_gradient += weight * surplus;
    }
    gradient_.back() = advantage_gradient;
    draw_gradient_ = draw_gradient;
    draw_curvature_ = draw_curvature;
}

void Solver::measure_priors(const Problem& problem, const Estimate& estimate) {
    const Assumptions& assumptions = problem.assumptions;
    own_curvature_.assign(problem.players + 1, 0);
    const auto pull = [&](size_t unknown, double value, const Prior& belief) {
        gradient_[unknown] += belief.weight() * (belief.mean - value);
        own_curvature_[unknown] += belief.weight();
    };
    for (const LooseAnchor& anchor : assumptions.loose) {
        pull(anchor.player, estimate.strengths[anchor.player], anchor.strength);
    }
    if (assumptions.advantage.prior) {
        pull(problem.players, estimate.advantage, *assumptions.advantage.prior);
    }
    size_t link = problem.pairings.size();
    for (const Relation& relation : assumptions.relations) {
        const double lead = estimate.strengths[relation.newer] - estimate.strengths[relation.older];
        gradient_[relation.newer] += relation.lead.weight() * (relation.lead.mean - lead);
        gradient_[relation.older] -= relation.lead.weight() * (relation.lead.mean - lead);
        system_.links()[link++].curvature = relation.lead.weight();
    }
    if (const std::optional<Prior>& prior = assumptions.draw_rate.prior) {
        const double rate_per_logit = estimate.draw_rate * (1 - estimate.draw_rate);
        draw_gradient_ += prior->weight() * (prior->mean - estimate.draw_rate) * rate_per_logit;
        draw_curvature_ += prior->weight() * rate_per_logit * rate_per_logit;
    }
}

Solver::Step Solver::newton_step(const Problem& problem, const Estimate& estimate, double tolerance) {
    Step step{system_.solve(gradient_, own_curvature_, is_held_, tolerance)};
    const double share = safe_share(longest_change(problem, step.unknowns));
    for (double& change : step.unknowns) {
        change *= share;
    }
    if (problem.assumptions.draw_rate.is_fitted && draw_curvature_ > 0) {
        const double now = logit(estimate.draw_rate);
        step.draw_logit = std::clamp(now + std::clamp(draw_gradient_ / draw_curvature_, -1.0, 1.0),
                                     logit(DrawModel::kLeastRate), logit(DrawModel::kMostRate)) -
                          now;
    }
    return step;
}

double Solver::slope_along(const Step& step) const {
    return std::inner_product(gradient_.begin(), gradient_.end(), step.unknowns.begin(),
                              draw_gradient_ * step.draw_logit);
}

// Returns the largest change in the whole step.
double Solver::move(Estimate& estimate, const Step& step, double share) {
    for (size_t player = 0; player < estimate.strengths.size(); ++player) {
        estimate.strengths[player] += share * step.unknowns[player];
    }
    estimate.advantage += share * step.unknowns.back();
    if (step.draw_logit != 0) {
        estimate.draw_rate = expected_score(logit(estimate.draw_rate) + share * step.draw_logit);
    }
    const auto [least, most] = std::ranges::minmax(step.unknowns);
    return std::max({-least, most, std::abs(step.draw_logit)});
}

bool Solver::fit(const Problem& problem, Estimate& estimate, double tolerance) {
    constexpr int kMostSteps = 1000;
    constexpr double kLinearTolerance = 1e-3;  // Each Newton step corrects what the last one left.
    const Assumptions& assumptions = problem.assumptions;
    is_held_.back() = assumptions.advantage.is_fitted ? 0 : 1;
    if (assumptions.draw_rate.is_fitted) {
        estimate.draw_rate = std::clamp(estimate.draw_rate, DrawModel::kLeastRate, DrawModel::kMostRate);
    }
    Step step;
    double first_slope = 0;
    for (int steps = 0; steps < kMostSteps; ++steps) {
        measure_games(problem, estimate);
        measure_priors(problem, estimate);
        // The likelihood is climbed with its expected curvature, which may overshoot. If the slope has
        // turned, go back to about where it is level.
        if (assumptions.uses_likelihood && first_slope > 0) {
            if (const double slope = slope_along(step); slope < -first_slope / 2) {
                move(estimate, step, slope / (first_slope - slope));
                first_slope = 0;
                continue;
            }
        }
        step = newton_step(problem, estimate, kLinearTolerance);
        first_slope = slope_along(step);
        if (move(estimate, step, 1) < tolerance) {
            if (assumptions.fixed.size() > 1 && !assumptions.uses_likelihood) {
                balance_against_anchors(problem, estimate);
            }
            return true;
        }
    }
    return false;
}

}  // namespace plyline::rating
