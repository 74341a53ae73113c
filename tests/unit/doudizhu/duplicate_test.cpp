#include "doudizhu/duplicate.h"

#include <gtest/gtest.h>

#include "doudizhu/rule_player.h"

namespace plyline::doudizhu {
namespace {

MatchScore score_of(Player& first, Player& second, size_t deals) {
    MatchScore score;
    for (const DealOutcomes& outcomes : play_duplicate(first, second, 1, 0, deals)) {
        score.add(outcomes);
    }
    return score;
}

// DouZero's paper has 0.346, and its code gives 0.355 +- 0.007.
TEST(Duplicate, RandomPlayGivesTheLandlord35GamesInAHundred) {
    const auto random = make_random_player();
    const MatchScore score = score_of(*random, *random, 20'000);
    EXPECT_NEAR(score.as_landlord().wp.mean, 0.35, 0.012);
    EXPECT_NEAR(score.as_landlord().adp.mean, -0.85, 0.1);
    EXPECT_EQ(score.overall().wp.mean, 0.5);
    EXPECT_EQ(score.overall().adp.mean, 0);
}

TEST(Duplicate, TheRulePlayerBeatsTheRandomOneFromEitherSide) {
    const MatchScore score = score_of(*make_rule_player(), *make_random_player(), 1000);
    EXPECT_GT(score.as_landlord().wp.low, 0.9);
    EXPECT_GT(score.as_peasants().wp.low, 0.9);
}

TEST(Duplicate, ADealIsTheSameInWhateverCompanyItIsPlayed) {
    const auto random = make_random_player();
    const auto rules = make_rule_player();
    const std::vector<DealOutcomes> all = play_duplicate(*random, *rules, 7, 0, 60);
    const std::vector<DealOutcomes> last = play_duplicate(*random, *rules, 7, 20, 40);
    for (size_t deal = 0; deal < last.size(); ++deal) {
        EXPECT_EQ(last[deal][0].points(), all[20 + deal][0].points());
        EXPECT_EQ(last[deal][1].points(), all[20 + deal][1].points());
    }
}

// Wilson's intervals for 80 and for 100 of 100, and 1.96 standard errors of the points, by hand.
TEST(Duplicate, IntervalsAreThoseOfTheTextbook) {
    MatchScore score;
    for (int deal = 0; deal < 100; ++deal) {
        score.add({Outcome{deal < 80, 0}, Outcome{false, 1}});
    }
    EXPECT_NEAR(score.as_landlord().wp.low, 0.7112, 1e-4);
    EXPECT_NEAR(score.as_landlord().wp.high, 0.8666, 1e-4);
    EXPECT_NEAR(score.as_peasants().wp.low, 0.9630, 1e-4);
    EXPECT_NEAR(score.as_landlord().adp.high, 1.2 + 0.3152, 1e-4);
    EXPECT_DOUBLE_EQ(score.overall().adp.mean, (1.2 + 4) / 2);
}

}  // namespace
}  // namespace plyline::doudizhu
