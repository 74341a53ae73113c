#include "train/optimiser.h"

#include <array>
#include <cmath>
#include <map>

#include "train/toy_family.h"

namespace plyline::train {
namespace {

// A weight of 0.5 under the gradients sin(step) / 10.
void expect_trajectory(const OptimiserSettings& settings, double rate,
                       const std::map<uint64_t, double>& expected) {
    ToyWeight weight = {.value = 0.5, .slow = 0.5};
    for (uint64_t step = 1; step <= expected.rbegin()->first; ++step) {
        weight.update(update_rule(settings, step, rate), std::sin(static_cast<double>(step)) / 10);
        if (expected.contains(step)) {
            EXPECT_NEAR(weight.value, expected.at(step), 1e-6) << "after step " << step;
        }
    }
}

TEST(Optimiser, RangerFollowsThatOfNnuePytorch) {
    expect_trajectory({.kind = OptimiserKind::ranger, .epsilon = 1e-7}, 8.75e-4,
                      {{1, 0.4999264}, {5, 0.4997849}, {6, 0.4998943}, {12, 0.4998852}, {60, 0.4998570}});
}

TEST(Optimiser, RangerLiteFollowsThatOfNnuePytorch) {
    const std::map<uint64_t, double> expected = {
        {1, 0.4992174}, {5, 0.4994653}, {6, 0.4995311}, {12, 0.4994930}, {60, 0.4992086}};
    double weight = 0.5;
    double slow = weight;
    double second = 0;
    std::array<double, 2> firsts = {};
    for (uint64_t step = 1; step <= expected.rbegin()->first; ++step) {
        const UpdateRule rule =
            update_rule({.kind = OptimiserKind::ranger_lite, .epsilon = 1e-7}, step, 8.75e-4);
        const double gradient = std::sin(static_cast<double>(step)) / 10;
        double& moved = firsts[rule.moves_other ? 1 : 0];
        moved = std::lerp(gradient, moved, rule.beta1);
        second = std::lerp(gradient * gradient, second, rule.beta2);
        const double direction = moved + rule.contrast * (moved - firsts[rule.moves_other ? 0 : 1]);
        weight = rule.decay * weight - rule.rate * direction / (std::sqrt(second) + rule.epsilon);
        if (rule.looks_ahead) {
            weight = slow = std::lerp(slow, weight, rule.lookahead_alpha);
        }
        if (expected.contains(step)) {
            EXPECT_NEAR(weight, expected.at(step), 2e-7) << "after step " << step;
        }
    }
}

// After one gradient of 0.5 everywhere, v is 0.001 * 0.25.
TEST(Optimiser, RangerLiteDividesItsDecayByTheUsualGradient) {
    const OptimiserSettings settings = {.kind = OptimiserKind::ranger_lite, .weight_decay = 0.1};
    EXPECT_NEAR(update_rule(settings, 1, 0.01, 0.00025).decay, 1 - 0.1 * 0.01 / 0.5, 1e-12);
}

TEST(Optimiser, RangerLiteTakesNoDecayFromANetsRecipe) {
    Options options;
    options.set_default("weight-decay", "0.01");
    options.add("optimizer", "rangerlite");
    EXPECT_EQ(parse_optimiser_settings(options).weight_decay, 0);
    options.add("weight-decay", "1e-5");
    EXPECT_EQ(parse_optimiser_settings(options).weight_decay, 1e-5);
}

TEST(Optimiser, AdamWFollowsThatOfPyTorch) {
    expect_trajectory({.kind = OptimiserKind::adamw, .epsilon = 1e-3, .weight_decay = 0.01}, 1e-2,
                      {{1, 0.49006744}, {5, 0.46980529}, {12, 0.46558079}, {60, 0.45715423}});
}

// By hand: 0.5 (1 - 0.01 lr) - lr 0.1 g / (sqrt(0.001) g), in which g cancels.
TEST(Optimiser, AdamWWithoutBiasCorrectionStartsWithALongStep) {
    expect_trajectory({.kind = OptimiserKind::adamw, .weight_decay = 0.01, .corrects_bias = false}, 1e-3,
                      {{1, 0.4968327}});
}

TEST(Optimiser, AdamWithAPenaltyFollowsThatOfPyTorch) {
    expect_trajectory({.kind = OptimiserKind::adam, .epsilon = 1e-3, .weight_decay = 0.1}, 1e-2,
                      {{1, 0.49007398}, {5, 0.45999119}, {60, 0.22021595}});
}

TEST(Optimiser, NesterovSgdFollowsThatOfPyTorch) {
    expect_trajectory({.kind = OptimiserKind::sgd, .weight_decay = 0.1}, 1e-2,
                      {{1, 0.49745122}, {5, 0.48738644}, {60, 0.27912691}});
}

TEST(Optimiser, RmspropWithMomentumFollowsThatOfPyTorch) {
    expect_trajectory({.kind = OptimiserKind::rmsprop, .beta1 = 0.5, .beta2 = 0.99, .epsilon = 1e-5}, 1e-3,
                      {{1, 0.49001187}, {5, 0.47826332}, {60, 0.47434369}});
}

TEST(Optimiser, ClippingShortensOnlyALongGradient) {
    EXPECT_EQ(clipping_factor({.clip_norm = 2}, 8), 0.25);
    EXPECT_EQ(clipping_factor({.clip_norm = 2}, 1), 1);
    EXPECT_EQ(clipping_factor({}, 8), 1);
}

}  // namespace
}  // namespace plyline::train
