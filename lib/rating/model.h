// How a difference in strength becomes wins, draws and losses. Strengths are in logits: a lead of x
// expects the score 1 / (1 + exp(-x)).
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

namespace plyline::rating {

// `scale` is the difference in rating points that scores 76%.
inline double points_per_logit(double scale) {
    return scale / std::log(0.76 / 0.24);
}

inline double logit(double share) {
    return std::log(share / (1 - share));
}

inline double expected_score(double lead) {
    constexpr double kWidestLead = 30;  // Keeps the score strictly between 0 and 1.
    return 1 / (1 + std::exp(-std::clamp(lead, -kWidestLead, kWidestLead)));
}

struct Chances {
    double win;
    double draw;
    double loss;
};

// Davidson's model: the chance of a draw is a fixed multiple of sqrt(win * loss).
class DrawModel {
public:
    static constexpr double kLeastRate = 1e-7;
    static constexpr double kMostRate = 0.9999;

    // `rate` is the share of draws between equals.
    explicit DrawModel(double rate) : decisive_odds_(1 / std::clamp(rate, kLeastRate, kMostRate) - 1) {}

    // A game's score has the variance draw * root / 4, and draw = 4 * score * (1 - score) / (1 + root).
    double root(double score) const {
        const double evenness = 4 * score * (1 - score);
        return std::sqrt(1 - evenness + evenness * decisive_odds_ * decisive_odds_);
    }

    Chances chances(double score) const {
        const double draw = 4 * score * (1 - score) / (1 + root(score));
        return {std::max(0.0, score - draw / 2), draw, std::max(0.0, 1 - score - draw / 2)};
    }

private:
    double decisive_odds_;
};

// Where a rising function crosses zero between `low` and `high`.
template <typename Function>
double find_crossing(double low, double high, const Function& function) {
    constexpr int kHalvings = 60;
    for (int halving = 0; halving < kHalvings; ++halving) {
        const double middle = (low + high) / 2;
        (function(middle) < 0 ? low : high) = middle;
    }
    return (low + high) / 2;
}

inline double normal_share_below(double deviations) {
    return std::erfc(-deviations / std::numbers::sqrt2) / 2;
}

// The deviations on each side of the mean that hold this share of a normal distribution: 1.96 for 0.95.
inline double deviations_holding(double share) {
    return find_crossing(0, 10,
                         [&](double deviations) { return 2 * normal_share_below(deviations) - 1 - share; });
}

}  // namespace plyline::rating
