#include "nnue/model/lambda.h"

#include <cmath>

#include "learner/flag_settings.h"
#include "nnue/catalogue.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

LambdaSchedule schedule_of(const std::string& flags) {
    return parse_lambda_schedule(options_from(flags));
}

TEST(Lambda, AWdlWeightIsOneMinusLambdaAndBeatsTheRecipe) {
    Options options = options_from("wdl=0.25 end-wdl=1");
    options.set_default("lambda", "0.5");
    const LambdaSchedule schedule = parse_lambda_schedule(options);
    EXPECT_EQ(schedule.at({}).mean, 0.75);
    EXPECT_EQ(schedule.at({.progress = 0.5}).mean, 0.375);
    EXPECT_EQ(schedule.at_or_for_validation(nullptr).mean, 0);
    EXPECT_EQ(catalogue().validation_measure(options),
              catalogue().validation_measure(options_from("lambda=0")));
}

TEST(Lambda, TheBumpRisesAndFallsInHalfCosinesOnTheLine) {
    const LambdaSchedule schedule = schedule_of(
        "start-lambda=0.5 end-lambda=0.3 lambda-schedule-steps=100 lambda-cycle-delta=0.2 "
        "lambda-cycle-warmup-pct=0.2");
    for (const auto& [done, expected] :
         {std::pair(0U, 0.5), {10, 0.58}, {20, 0.66}, {60, 0.48}, {100, 0.3}, {500, 0.3}}) {
        EXPECT_NEAR(schedule.at({.steps_done = done}).mean, expected, 1e-12) << done;
    }
}

TEST(Lambda, JitterHasTheStatedDeviationAndCorrelation) {
    constexpr uint64_t kCount = 20000;
    const LambdaSchedule schedule = schedule_of(
        "lambda=0.5 jitter-lambda-batch=0.05 jitter-decay-lambda-batch=0.6 jitter-lambda-sample=0.1");
    const BatchLambda first = schedule.at({});
    double squares = 0;
    double products = 0;
    double sample_squares = 0;
    double before = 0;
    for (uint64_t index = 0; index < kCount; ++index) {
        const double jitter = schedule.at({.steps_done = index}).mean - 0.5;
        squares += jitter * jitter;
        products += jitter * before;
        before = jitter;
        sample_squares += std::pow(first.of(index) - first.mean, 2);
    }
    EXPECT_NEAR(std::sqrt(squares / kCount), 0.05, 0.002);
    EXPECT_NEAR(products / squares, 0.6, 0.03);
    EXPECT_NEAR(std::sqrt(sample_squares / kCount), 0.1, 0.003);
}

TEST(LearnerSettings, FlagsThatCannotTakeEffectAreRefused) {
    const auto refuses = [](const std::string& net, const std::string& flags, std::string_view message) {
        return fails_with([&] { settings_of(net, flags); }, message);
    };
    EXPECT_TRUE(refuses("sf16", "wdl=0.2 lambda=0.8", "give one of them"));
    EXPECT_TRUE(refuses("sf16", "loss=squared pow-exp=2", "needs --loss power"));
    EXPECT_TRUE(refuses("sf16", "lambda-cycle-delta=0.1", "needs --lambda-schedule-steps"));
    EXPECT_TRUE(refuses("sf16", "pnm-momentum=3", "needs --optimizer rangerlite"));
    EXPECT_TRUE(refuses("sf16", "optimizer=adam lookahead-alpha=0.3", "needs --lookahead-steps"));
    EXPECT_TRUE(refuses("chess768", "use-fake-act-quantization=true", "as Stockfish does"));
    EXPECT_TRUE(refuses("chess768:rounding=truncate", "use-fake-weight-quantization=true", "truncates"));
    EXPECT_TRUE(refuses("sf16", "accumulator=int8", "int16 or float32"));
}

}  // namespace
}  // namespace plyline::nnue
