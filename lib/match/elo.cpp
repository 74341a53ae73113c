#include "match/elo.h"

#include <cmath>
#include <numeric>

namespace plyline::match {
namespace {

constexpr double kDeviationsFor95Percent = 1.959963984540054;

double elo_of_score(double score) {
    return -400 * std::log10(1 / score - 1);
}

}  // namespace

double ScoreDistribution::mean() const {
    double sum = 0;
    for (size_t outcome = 0; outcome < shares.size(); ++outcome) {
        sum += shares[outcome] * score(outcome);
    }
    return sum;
}

double ScoreDistribution::variance() const {
    const double centre = mean();
    double sum = 0;
    for (size_t outcome = 0; outcome < shares.size(); ++outcome) {
        sum += shares[outcome] * std::pow(score(outcome) - centre, 2);
    }
    return sum;
}

EloEstimate estimate_elo_unguarded(OutcomeCounts counts) {
    const auto total = static_cast<double>(std::accumulate(counts.begin(), counts.end(), uint64_t{0}));
    ScoreDistribution seen;
    for (const uint64_t count : counts) {
        seen.shares.push_back(static_cast<double>(count) / total);
    }
    const double mean = seen.mean();
    const double standard_error = std::sqrt(seen.variance() / total);
    const double low = mean - kDeviationsFor95Percent * standard_error;
    const double high = mean + kDeviationsFor95Percent * standard_error;
    const auto normalised = [&](double score) {
        return kNormalisedEloScale * (score - 0.5) / std::sqrt(seen.games_per_outcome() * seen.variance());
    };
    return {.score = mean,
            .elo = elo_of_score(mean),
            .elo_error = (elo_of_score(high) - elo_of_score(low)) / 2,
            .normalised_elo = normalised(mean),
            .normalised_elo_error = (normalised(high) - normalised(low)) / 2,
            .superiority = std::erfc((0.5 - mean) / (standard_error * std::numbers::sqrt2)) / 2};
}

EloEstimate estimate_elo(OutcomeCounts counts) {
    EloEstimate estimate = estimate_elo_unguarded(counts);
    // Results that are all the same say nothing about their error.
    if (!std::isfinite(*estimate.normalised_elo)) {
        estimate = {.score = estimate.score, .elo = estimate.elo};
    }
    for (std::optional<double>* figure : {&estimate.score, &estimate.elo, &estimate.elo_error}) {
        // Adding 0 takes the sign from a negative zero.
        *figure = *figure && std::isfinite(**figure) ? std::optional(**figure + 0.0) : std::nullopt;
    }
    return estimate;
}

}  // namespace plyline::match
