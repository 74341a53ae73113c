#include "train/schedule.h"

#include <gtest/gtest.h>

#include "train/run/timed_length.h"

namespace plyline::train {
namespace {

TEST(Schedule, StepDropsAtEachWholePeriodOfSamples) {
    const Schedule schedule = {
        .kind = ScheduleKind::step, .initial_rate = 1e-3, .gamma = 0.1, .gamma_samples = 1800};
    EXPECT_DOUBLE_EQ(schedule.rate({0, 0}, {}), 1e-3);
    EXPECT_DOUBLE_EQ(schedule.rate({5000, 1799}, {}), 1e-3);
    EXPECT_DOUBLE_EQ(schedule.rate({1, 1800}, {}), 1e-4);
    EXPECT_DOUBLE_EQ(schedule.rate({1, 3600}, {}), 1e-5);
}

TEST(Schedule, CosineFollowsTheTotalInStepsOrInSamples) {
    const Schedule schedule = {.kind = ScheduleKind::cosine, .initial_rate = 5, .final_rate = 1};
    EXPECT_DOUBLE_EQ(schedule.rate({0, 0}, {.steps = 30}), 5);
    EXPECT_DOUBLE_EQ(schedule.rate({10, 0}, {.steps = 30}), 4);
    EXPECT_DOUBLE_EQ(schedule.rate({10, 500}, {.samples = 1000}), 3);
    EXPECT_DOUBLE_EQ(schedule.rate({45, 0}, {.steps = 30}), 1);
}

TEST(Schedule, WarmUpRisesInALineFromAboveZero) {
    const Schedule schedule = {.initial_rate = 8, .warmup_steps = 4};
    EXPECT_DOUBLE_EQ(schedule.rate({0, 0}, {}), 2);
    EXPECT_DOUBLE_EQ(schedule.rate({2, 0}, {}), 6);
    EXPECT_DOUBLE_EQ(schedule.rate({3, 0}, {}), 8);
    EXPECT_DOUBLE_EQ(schedule.rate({4, 0}, {}), 8);
}

TEST(RunLength, OneThatIsNotSetIsNeverReached) {
    EXPECT_FALSE(RunLength().is_reached({1000, 1000}));
    EXPECT_EQ(RunLength().share({1000, 1000}), 0);
    EXPECT_TRUE(RunLength{.steps = 0}.is_reached({}));
}

TEST(RunLength, OneGivenAsATimeFollowsTheClockWhateverTheSpeed) {
    const Schedule cosine = {.kind = ScheduleKind::cosine, .initial_rate = 5, .final_rate = 1};
    const Schedule cooled = {.initial_rate = 6, .cooldown_samples = 1000};
    EXPECT_DOUBLE_EQ(cosine.rate({}, timed_length(30, 0, {})), 5);
    for (const RunPosition done : {RunPosition{10, 1000}, RunPosition{70, 7000}}) {
        EXPECT_DOUBLE_EQ(cosine.rate(done, timed_length(30, 10, done)), 4);
        EXPECT_FALSE(timed_length(30, 29.9999, done).is_reached(done));
        EXPECT_TRUE(timed_length(30, 30, done).is_reached(done));
    }
    EXPECT_DOUBLE_EQ(cooled.rate({20, 2000}, timed_length(30, 20, {20, 2000})), 3);
}

TEST(Schedule, OneCycleFollowsThatOfPyTorch) {
    const Schedule schedule = {.kind = ScheduleKind::one_cycle, .initial_rate = 1};
    const std::vector<std::pair<uint64_t, double>> expected = {{0, 0.040000000},  {4, 0.436648875},
                                                               {9, 1.000000000},  {10, 0.998459900},
                                                               {30, 0.461201836}, {49, 0.000800000}};
    for (const auto& [step, rate] : expected) {
        EXPECT_NEAR(schedule.rate({step, 8 * step}, {.steps = 50}), rate, 1e-8) << step;
        EXPECT_NEAR(schedule.rate({step, 8 * step}, {.samples = 400}), rate, 1e-8) << step;
    }
}

TEST(Schedule, LinearAndExponentialPassTheirMeansHalfway) {
    Schedule schedule = {.kind = ScheduleKind::linear, .initial_rate = 4, .final_rate = 1};
    EXPECT_DOUBLE_EQ(schedule.rate({5, 5}, {.steps = 10}), 2.5);
    schedule.kind = ScheduleKind::exponential;
    EXPECT_DOUBLE_EQ(schedule.rate({5, 5}, {.steps = 10}), 2);
}

}  // namespace
}  // namespace plyline::train
