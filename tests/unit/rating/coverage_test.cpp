// Tournaments with known strengths, to see how often the 95% intervals hold the truth.

#include <array>
#include <cmath>
#include <numbers>

#include <gtest/gtest.h>

#include "core/random.h"
#include "rating/model.h"
#include "rating/ranking.h"

namespace plyline::rating {
namespace {

constexpr std::array<double, 4> kTrueRatings = {0, 60, -40, 130};
constexpr double kTrueAdvantage = 45;
constexpr double kTrueScale = 175;

// With half of the games between equals drawn, White wins p^2 of the games and loses (1 - p)^2.
int white_half_points(Player white, Player black, double luck) {
    const double score =
        1 / (1 + std::exp((kTrueRatings[black] - kTrueRatings[white] - kTrueAdvantage) / kTrueScale));
    const double share = std::erfc(luck / std::numbers::sqrt2) / 2;
    return static_cast<int>(share < score * score) + static_cast<int>(share < 1 - (1 - score) * (1 - score));
}

// An opening decides `opening_share` of the variance of White's luck, in both of its games. This is not how
// the simulations model pairs, so they cannot pass by sharing an error with it.
Results play_tournament(double opening_share, Random& random) {
    constexpr int kPairs = 60;
    Results results{{"a", "b", "c", "d"}};
    for (Player one = 0; one < kTrueRatings.size(); ++one) {
        for (Player other = 0; other < one; ++other) {
            const auto first = static_cast<uint32_t>(results.pairings.size());
            results.pairings.push_back({one, other});
            results.pairings.push_back({other, one});
            OpeningPairs pairs{first, first + 1};
            for (int pair = 0; pair < kPairs; ++pair) {
                const double opening = std::sqrt(opening_share) * random.normal();
                const auto play = [&](Pairing& pairing) {
                    const double luck = opening + std::sqrt(1 - opening_share) * random.normal();
                    const int half_points = white_half_points(pairing.white, pairing.black, luck);
                    pairing.add_game(half_points);
                    return half_points;
                };
                const int first_result = play(results.pairings[first]);
                ++pairs.counts[first_result][play(results.pairings[first + 1])];
            }
            results.opening_pairs.push_back(pairs);
        }
    }
    return results;
}

struct Coverage {
    double of_ratings = 0;
    double of_advantage = 0;
};

Coverage measure_coverage(double opening_share, bool knows_pairs) {
    constexpr int kTournaments = 1000;
    RankingSettings settings{.points_per_logit = kTrueScale, .anchor = 0, .simulations = {.count = 200}};
    settings.assumptions.advantage.is_fitted = true;
    settings.assumptions.draw_rate.is_fitted = true;
    Random random(1);
    Log log;
    Coverage coverage;
    for (int tournament = 0; tournament < kTournaments; ++tournament) {
        Results results = play_tournament(opening_share, random);
        if (!knows_pairs) {
            results.opening_pairs.clear();
        }
        settings.simulations.seed = tournament;
        const Ranking ranking = rank_players(results, settings, log);
        for (Player player = 1; player < kTrueRatings.size(); ++player) {
            const bool is_covered =
                std::abs(ranking.ratings[player] - kTrueRatings[player]) < ranking.errors[player];
            coverage.of_ratings += is_covered ? 100.0 / 3 / kTournaments : 0;
        }
        const bool is_covered =
            std::abs(ranking.advantage - kTrueAdvantage) < 1.96 * ranking.advantage_deviation;
        coverage.of_advantage += is_covered ? 100.0 / kTournaments : 0;
    }
    testing::Test::RecordProperty("ratings", std::to_string(coverage.of_ratings));
    testing::Test::RecordProperty("advantage", std::to_string(coverage.of_advantage));
    return coverage;
}

// A share of 95% in 1000 trials has a deviation of 0.7.
void expect_95_percent(const Coverage& coverage) {
    EXPECT_NEAR(coverage.of_ratings, 95, 2);
    EXPECT_NEAR(coverage.of_advantage, 95, 2);
}

TEST(Coverage, IsRightForUnpairedGames) {
    expect_95_percent(measure_coverage(0, false));
}

TEST(Coverage, IsRightForPairsOnOpeningsThatDecideNothing) {
    expect_95_percent(measure_coverage(0, true));
}

TEST(Coverage, IsRightForPairsOnUnbalancedOpenings) {
    expect_95_percent(measure_coverage(0.75, true));
}

TEST(Coverage, IsWrongIfSuchPairsAreTakenAsIndependent) {
    const Coverage coverage = measure_coverage(0.75, false);
    EXPECT_GT(coverage.of_ratings, 99);
    EXPECT_LT(coverage.of_advantage, 91);
}

}  // namespace
}  // namespace plyline::rating
