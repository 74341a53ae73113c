// The optimisers' settings. learner/trajectories.cpp holds their steps to those of other programs.
#include "support/test_files.h"
#include "train/flag_words.h"

namespace plyline::train {
namespace {

TEST(Optimiser, RangerLiteTakesNoDecayFromANetsRecipe) {
    Options options = options_from("optimizer=rangerlite");
    options.set_default("weight-decay", "0.01");
    EXPECT_EQ(parse_optimiser_settings(options).usual.weight_decay, 0);
    options.add("weight-decay", "1e-5");
    EXPECT_EQ(parse_optimiser_settings(options).usual.weight_decay, 1e-5);
}

TEST(OptimiserGroup, KeepsTheRunsSettingsUnlessItNamesAnOptimiser) {
    const OptimiserSettings settings = optimiser_of(
        "optimizer=adamw weight-decay=0.1 beta1=0.8 optimizer-group=a*:lr_scale=2 "
        "optimizer-group=b*:optimiser=RangerLite");
    const auto of = [&](const std::string& name, std::optional<double> own_decay) {
        const Optimiser optimiser = settings.for_tensor(name, false, own_decay);
        return std::tuple(optimiser.name, optimiser.rate_scale, optimiser.beta1, optimiser.weight_decay);
    };
    EXPECT_EQ(of("a1", std::nullopt), std::tuple("adamw", 2, 0.8, 0.1));
    EXPECT_EQ(of("a1", 4), std::tuple("adamw", 2, 0.8, 4));
    EXPECT_EQ(of("b1", 4), std::tuple("rangerlite", 1, 0.9, 0));
    EXPECT_EQ(of("c1", std::nullopt), std::tuple("adamw", 1, 0.8, 0.1));
}

TEST(OptimiserGroup, APatternCanNameAllButSomeTensors) {
    const OptimiserSettings::Group group = optimiser_of("optimizer-group=!(layer*):lr-scale=0").groups.at(0);
    EXPECT_TRUE(group.matches("relation.weight"));
    EXPECT_FALSE(group.matches("layer0.bias"));
}

TEST(OptimiserGroup, AMistakeIsNamed) {
    const auto refuses = [](const std::string& group, std::string_view message) {
        return fails_with([&] { optimiser_of("optimizer-group=" + group); }, message);
    };
    EXPECT_TRUE(refuses("layer0", "is not PATTERN:KEY=VALUE"));
    EXPECT_TRUE(refuses("a:lr=2", "'lr' is not among the keys"));
    EXPECT_TRUE(
        refuses("a:optimizer=adamm", "group 'a:optimizer=adamm': --optimizer: 'adamm' is not one of"));
    EXPECT_TRUE(refuses("a:lr-scale=-1", "at least 0"));
}

TEST(OptimiserGroup, OnlyAnotherKindOfStateNeedsARestart) {
    const auto goes_on = [](const std::string& before, const std::string& after) {
        return optimiser_of("optimizer=adam " + after).has_state_of(optimiser_of("optimizer=adam " + before));
    };
    EXPECT_TRUE(goes_on("", "beta1=0.5 optimizer-group=a:lr-scale=2"));
    EXPECT_TRUE(goes_on("optimizer-group=a:optimizer=sgd", "optimizer-group=a:optimizer=sgd,beta1=0"));
    EXPECT_FALSE(goes_on("", "optimizer-group=a:optimizer=rmsprop"));
    EXPECT_FALSE(goes_on("", "lookahead-steps=3"));
    EXPECT_FALSE(
        goes_on("optimizer-group=a*:optimizer=sgd", "optimizer-group=a*:optimizer=sgd;ab:lr-scale=2"));
}

}  // namespace
}  // namespace plyline::train
