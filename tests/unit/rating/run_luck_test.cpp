// The stored values are those of SciPy 1.17.1: scipy.stats' studentized_range, tukey_hsd, t and norm.

#include "rating/run_luck.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "core/random.h"
#include "rating/studentized_range.h"

namespace plyline::rating {
namespace {

RunSample sample_of(const std::vector<double>& ratings, double game_deviation, Bound bound = Bound::none) {
    std::vector<RunRating> runs;
    runs.reserve(ratings.size());
    for (const double rating : ratings) {
        runs.push_back({rating, game_deviation, bound});
    }
    return RunSample(runs);
}

struct SimulatedSweep {
    size_t settings = 2;
    size_t seeds = 3;
    double spread = 20;
    double game_deviation = 5;
    double lead = 0;  // Of the first setting.
};

// The share of sweeps in which the setting with the lowest mean is called worse than that with the highest.
double share_of_verdicts(const SimulatedSweep& sweep) {
    constexpr int kSweeps = 1500;
    Random random(1);
    int verdicts = 0;
    for (int count = 0; count < kSweeps; ++count) {
        std::vector<RunSample> settings;
        for (size_t setting = 0; setting < sweep.settings; ++setting) {
            std::vector<double> ratings(sweep.seeds, setting == 0 ? sweep.lead : 0);
            for (double& rating : ratings) {
                rating += sweep.spread * random.normal();
                rating += sweep.game_deviation * random.normal();
            }
            settings.push_back(sample_of(ratings, sweep.game_deviation));
        }
        const auto [worst, best] = std::ranges::minmax(settings, {}, &RunSample::mean);
        verdicts += RunLuck(settings, 0.95).is_beyond_luck(best, worst) ? 1 : 0;
    }
    return static_cast<double>(verdicts) / kSweeps;
}

TEST(StudentizedRange, AgreesWithSciPy) {
    struct Case {
        StudentizedRange range;
        double chance_above;  // 3.5.
        double quantile;      // At 95%.
    };
    const std::vector<Case> cases = {{{2, 1}, 0.244463, 17.969287},  {{2, 4}, 0.068587, 3.926486},
                                     {{3, 6}, 0.105400, 4.339195},   {{6, 12}, 0.206040, 4.750231},
                                     {{20, 40}, 0.607572, 5.357512}, {{100, 200}, 0.997751, 6.199338},
                                     {{2}, 0.013328, 2.771808},      {{8}, 0.206151, 4.286309}};
    for (const Case& known : cases) {
        EXPECT_NEAR(known.range.chance_above(3.5), known.chance_above, 1e-5) << known.range.values;
        EXPECT_NEAR(known.range.quantile(0.95), known.quantile, 1e-3) << known.range.values;
    }
}

TEST(RunLuck, AgreesWithSciPysTukeyTestOnUnequalNumbersOfRuns) {
    const std::vector settings = {sample_of({12, 31, 20}, 3), sample_of({-3, 9, 18, 1}, 3),
                                  sample_of({-25, -8}, 3)};
    const RunLuck luck(settings, 0.95);
    EXPECT_NEAR(luck.p_value(settings[0], settings[1]), 0.204102, 1e-5);
    EXPECT_NEAR(luck.p_value(settings[0], settings[2]), 0.014040, 1e-5);
    EXPECT_NEAR(luck.margin(settings[0], settings[1]), 23.1445, 1e-3);
    EXPECT_NEAR(luck.margin(settings[0], settings[2]), 27.6630, 1e-3);
    EXPECT_NEAR(luck.error(settings[0]), 13.9525, 1e-3);
    EXPECT_NEAR(luck.spread(), 9.40966, 1e-4);
    EXPECT_NEAR(*settings[0].spread(), 9.05539, 1e-4);
}

TEST(RunLuck, RunsThatHappenToAgreeAreStillHeldToTheGamesError) {
    const std::vector settings = {sample_of({10, 10}, 20), sample_of({0, 0}, 20)};
    const RunLuck luck(settings, 0.95);
    EXPECT_NEAR(luck.p_value(settings[0], settings[1]), 0.617075, 1e-5);
    EXPECT_NEAR(luck.error(settings[0]), 27.7181, 1e-3);
    EXPECT_EQ(luck.spread(), 0);
}

TEST(RunLuck, IsUnknownFromOneSeedOrFromPerfectRecords) {
    const std::vector settings = {sample_of({300}, 5), sample_of({-700, -700}, 5, Bound::ceiling)};
    EXPECT_FALSE(RunLuck(settings, 0.95).is_known());
    EXPECT_FALSE(settings[0].spread() || settings[1].spread());
}

TEST(RunLuck, CallsOneOfEqualSettingsWorseInOneSweepOfTwenty) {
    constexpr double kThreeDeviations = 0.017;
    EXPECT_NEAR(share_of_verdicts({.settings = 2, .seeds = 3}), 0.05, kThreeDeviations);
    EXPECT_NEAR(share_of_verdicts({.settings = 8, .seeds = 2}), 0.05, kThreeDeviations);
    EXPECT_NEAR(share_of_verdicts({.settings = 4, .seeds = 5}), 0.05, kThreeDeviations);
}

TEST(RunLuck, IsMoreCautiousWhereAllTheScatterIsTheGames) {
    const double share = share_of_verdicts({.settings = 4, .spread = 0});
    EXPECT_GT(share, 0.005);
    EXPECT_LT(share, 0.05);
}

TEST(RunLuck, FindsALeadOfThreeSpreadsFromFiveSeeds) {
    EXPECT_GT(share_of_verdicts({.seeds = 5, .lead = 60}), 0.95);
}

}  // namespace
}  // namespace plyline::rating
