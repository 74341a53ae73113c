#include "tinychess/ppo_loss.h"

#include <gtest/gtest.h>

namespace plyline::tinychess {
namespace {

// `deltas` has, for each sample, the gradient at its logits, its value and its steps.
void expect_loss(const LossSettings& settings, double loss, const std::vector<double>& deltas) {
    // The clip binds from above on the first sample and from below on the second. The last is beyond it,
    // unbound.
    std::vector<std::vector<float>> logits = {{0.5, -1, 2}, {0, 0.25}, {1, 1, -2, 0.5}, {-0.5, 0.75, 0}};
    std::vector<Outputs> outputs = {
        {logits[0], 0.2F, 1.5}, {logits[1], 0.1F, 2}, {logits[2], -0.4F, 3.25}, {logits[3], 0.5, 4}};
    const std::vector<size_t> moves = {2, 0, 3, 1};
    const std::vector<Experience> batch = {
        {.log_probability = -0.9F, .value = 0.1F, .target = 0.9F, .plies_left = 0},
        {.log_probability = -0.4F, .value = 0.3F, .target = -0.5F, .plies_left = 3},
        {.log_probability = -1.55F, .value = -0.2F, .target = 0.3F, .plies_left = 10},
        {.log_probability = -1.2F, .value = 0.4F, .target = -0.1F, .plies_left = 40}};
    const PpoLoss ppo(settings, batch);
    LossTerms terms;
    std::vector<float> found;
    for (size_t index = 0; index < batch.size(); ++index) {
        ppo.differentiate(batch[index], moves[index], outputs[index], terms);
        found.insert(found.end(), logits[index].begin(), logits[index].end());
        found.insert(found.end(), {outputs[index].value, outputs[index].steps});
    }
    EXPECT_NEAR(terms.total, loss, 1e-6);
    ASSERT_EQ(found.size(), deltas.size());
    for (size_t index = 0; index < found.size(); ++index) {
        EXPECT_NEAR(found[index], deltas[index], 1e-6) << index;
    }
}

// The expected numbers are those of PyTorch 2.14's Categorical and autograd, in double precision.
TEST(PpoLoss, AndItsGradientArePyTorchsWithEveryTerm) {
    expect_loss({.clip = 0.2F,
                 .normalises_advantages = true,
                 .value_cost = 0.5F,
                 .entropy_bonus = 0.03F,
                 .compute_cost = 0.01F,
                 .terminal_weight = 2,
                 .terminal_tau = 5},
                -0.0425132, {-0.0023972, -0.0012514, 0.0036486, -0.2849790, 0.0040711, -0.0005255, 0.0005255,
                             0.1707939,  0.0028466,  0.0526757, 0.0526757,  0.0023317, -0.1076831, -0.1207048,
                             0.0017244,  -0.0318569, 0.0838331, -0.0519762, 0.0814772, 0.0013580});
}

TEST(PpoLoss, AndItsGradientArePyTorchsWithAWideClipAndRawAdvantages) {
    expect_loss({.clip = 0.9F, .value_cost = 1, .terminal_tau = 10}, 0.2771120,
                {0.0000000, 0.0000000,  0.0000000, -0.3500000, 0.0000000, 0.0734378,  -0.0734378,
                 0.3000000, 0.0000000,  0.0506243, 0.0506243,  0.0025204, -0.1037691, -0.3500000,
                 0.0000000, -0.0384350, 0.1018037, -0.0633686, 0.3000000, 0.0000000});
}

}  // namespace
}  // namespace plyline::tinychess
