#include "train/optimiser.h"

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
            EXPECT_NEAR(weight.value, expected.at(step), 2e-7) << "after step " << step;
        }
    }
}

TEST(Optimiser, RangerFollowsThatOfNnuePytorch) {
    expect_trajectory({.kind = OptimiserKind::ranger, .epsilon = 1e-7}, 8.75e-4,
                      {{1, 0.4999264}, {5, 0.4997849}, {6, 0.4998943}, {12, 0.4998852}, {60, 0.4998570}});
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

TEST(Optimiser, ClippingShortensOnlyALongGradient) {
    EXPECT_EQ(clipping_factor({.clip_norm = 2}, 8), 0.25);
    EXPECT_EQ(clipping_factor({.clip_norm = 2}, 1), 1);
    EXPECT_EQ(clipping_factor({}, 8), 1);
}

}  // namespace
}  // namespace plyline::train
