#include "match/sprt.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace plyline::match {
namespace {

// fishtest's figures, so that our ratios equal its own.
constexpr double kUnseenOutcomeCount = 1e-3;
constexpr int kNormalisedFitPasses = 10;

constexpr int kBisectionSteps = 60;

// Of the distributions in which `excess` has mean 0, the one that makes `seen` likeliest. It is
// seen / (1 + multiplier * excess), and the mean falls steadily as the multiplier grows.
ScoreDistribution likeliest_with_no_excess(const ScoreDistribution& seen, const std::vector<double>& excess) {
    double low = -1 / std::ranges::max(excess);
    double high = -1 / std::ranges::min(excess);
    ScoreDistribution fitted = seen;
    for (int step = 0; step < kBisectionSteps; ++step) {
        const double multiplier = (low + high) / 2;
        double mean_excess = 0;
        for (size_t outcome = 0; outcome < excess.size(); ++outcome) {
            fitted.shares[outcome] = seen.shares[outcome] / (1 + multiplier * excess[outcome]);
            mean_excess += fitted.shares[outcome] * excess[outcome];
        }
        (mean_excess > 0 ? low : high) = multiplier;
    }
    return fitted;
}

double score_of_elo(double elo) {
    return 1 / (1 + std::pow(10, -elo / 400));
}

// In the model of BayesElo, a side wins as if it were so much weaker than it is.
double draw_elo(const ScoreDistribution& games) {
    const double losses = games.shares.front();
    const double wins = games.shares.back();
    return 200 * std::log10((1 - losses) / losses * (1 - wins) / wins);
}

ScoreDistribution at_bayes_elo(const ScoreDistribution& games, double elo) {
    const double wins = score_of_elo(elo - draw_elo(games));
    const double losses = score_of_elo(-elo - draw_elo(games));
    return {{losses, 1 - wins - losses, wins}};
}

ScoreDistribution likeliest_at_score(const ScoreDistribution& seen, double expected) {
    std::vector<double> excess(seen.shares.size());
    for (size_t outcome = 0; outcome < excess.size(); ++outcome) {
        excess[outcome] = seen.score(outcome) - expected;
    }
    return likeliest_with_no_excess(seen, excess);
}

// The constraint involves the deviation of the answer, so it is linearised around each estimate in turn.
ScoreDistribution likeliest_at_normalised_elo(const ScoreDistribution& seen, double elo) {
    const size_t outcomes = seen.shares.size();
    const double deviations = std::sqrt(seen.games_per_outcome()) * elo / kNormalisedEloScale;
    ScoreDistribution fitted{std::vector(outcomes, 1 / static_cast<double>(outcomes))};
    std::vector<double> excess(outcomes);
    for (int pass = 0; pass < kNormalisedFitPasses; ++pass) {
        const double mean = fitted.mean();
        const double deviation = std::sqrt(fitted.variance());
        for (size_t outcome = 0; outcome < outcomes; ++outcome) {
            const double distance = (seen.score(outcome) - mean) / deviation;
            excess[outcome] =
                seen.score(outcome) - 0.5 - deviations * deviation * (1 + distance * distance) / 2;
        }
        fitted = likeliest_with_no_excess(seen, excess);
    }
    return fitted;
}

ScoreDistribution under_hypothesis(Sprt::Model model, const ScoreDistribution& seen, double elo) {
    switch (model) {
        case Sprt::Model::normalized:
            return likeliest_at_normalised_elo(seen, elo);
        case Sprt::Model::logistic:
            return likeliest_at_score(seen, score_of_elo(elo));
        case Sprt::Model::bayesian:
            return likeliest_at_score(seen, at_bayes_elo(seen, elo).mean());
        case Sprt::Model::cutechess:
            break;
    }
    // Near equality, a point of BayesElo is worth so many of logistic Elo.
    const double decisive = score_of_elo(-draw_elo(seen));
    return at_bayes_elo(seen, elo / (4 * decisive * (1 - decisive)));
}

}  // namespace

double Sprt::lower_bound() const {
    return std::log(beta / (1 - alpha));
}

double Sprt::upper_bound() const {
    return std::log((1 - beta) / alpha);
}

double Sprt::log_likelihood_ratio(OutcomeCounts counts) const {
    if (std::ranges::max(counts) == 0 ||
        (model == Model::bayesian && std::min(counts.front(), counts.back()) == 0)) {
        return 0;
    }
    ScoreDistribution seen;
    for (const uint64_t count : counts) {
        const auto times = static_cast<double>(count);
        seen.shares.push_back(model == Model::cutechess ? times + 0.5 : std::max(times, kUnseenOutcomeCount));
    }
    const double total = std::accumulate(seen.shares.begin(), seen.shares.end(), 0.0);
    for (double& share : seen.shares) {
        share /= total;
    }
    const ScoreDistribution under_h0 = under_hypothesis(model, seen, elo0);
    const ScoreDistribution under_h1 = under_hypothesis(model, seen, elo1);
    double ratio = 0;
    for (size_t outcome = 0; outcome < counts.size(); ++outcome) {
        ratio += seen.shares[outcome] * std::log(under_h1.shares[outcome] / under_h0.shares[outcome]);
    }
    return total * ratio;
}

SprtVerdict Sprt::verdict(OutcomeCounts counts) const {
    const double ratio = log_likelihood_ratio(counts);
    if (ratio >= upper_bound()) {
        return SprtVerdict::accepts_h1;
    }
    return ratio <= lower_bound() ? SprtVerdict::accepts_h0 : SprtVerdict::undecided;
}

}  // namespace plyline::match
