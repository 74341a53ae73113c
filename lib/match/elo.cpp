#include "match/elo.h"

#include <cmath>
#include <numeric>

namespace plyline::match {
namespace {

constexpr double kDeviationsFor95Percent = 1.959963984540054;

std::optional<double> elo_of_score(double score) {
    if (score <= 0 || score >= 1) {
        return std::nullopt;
    }
    return 400 * std::log10(score / (1 - score));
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

EloEstimate estimate_elo(OutcomeCounts counts) {
    const auto total = static_cast<double>(std::accumulate(counts.begin(), counts.end(), uint64_t{0}));
    if (total == 0) {
        return {};
    }
    ScoreDistribution seen;
    for (const uint64_t count : counts) {
        seen.shares.push_back(static_cast<double>(count) / total);
    }
    const double mean = seen.mean();
    const double variance = seen.variance();
    EloEstimate estimate{.score = mean, .elo = elo_of_score(mean)};
    if (variance == 0) {
        return estimate;
    }
    const double standard_error = std::sqrt(variance / total);
    const std::optional<double> low = elo_of_score(mean - kDeviationsFor95Percent * standard_error);
    const std::optional<double> high = elo_of_score(mean + kDeviationsFor95Percent * standard_error);
    if (low && high) {
        estimate.elo_error = (*high - *low) / 2;
    }
    const double games = seen.games_per_outcome();
    estimate.normalised_elo = kNormalisedEloScale * (mean - 0.5) / std::sqrt(games * variance);
    estimate.normalised_elo_error = kDeviationsFor95Percent * kNormalisedEloScale / std::sqrt(games * total);
    estimate.superiority = std::erfc((0.5 - mean) / (standard_error * std::numbers::sqrt2)) / 2;
    return estimate;
}

}  // namespace plyline::match
