// Holds the tuned back end to libtorch's autograd, for each shape and each SIMD target of this CPU.
#include <algorithm>
#include <cmath>
#include <map>

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "core/random.h"
#include "learner/random_batch.h"
#include "nnue/torch/reference_learner.h"
#include "nnue/tuned/tuned_learner.h"

namespace plyline::nnue {
namespace {

using Tensors = std::map<std::string, std::vector<float>>;

struct Case {
    std::string label;
    std::string net;
    LossKind loss;
    train::OptimiserSettings optimiser;
    size_t threads;
};

constexpr size_t kSamples = 901;
constexpr uint64_t kSteps = 26;  // Past Ranger's plain first steps and four of its lookaheads.

// Weights like a trained net's, so that activations fall below, inside and above their range, no two stacks
// are alike, and the factors matter. Some dense weights start on their limit.
Tensors lively_weights(const Shape& shape) {
    Tensors tensors;
    Random random(7);
    for (const Parameter& parameter : parameters_of(shape)) {
        const bool is_matrix = parameter.role == Role::layer_weight || parameter.role == Role::shared_weight;
        const double spread = is_matrix ? 1.5 / std::sqrt(parameter.tensor.shape.back()) : 0.15;
        const double mean = parameter.role == Role::transformer_bias ? 0.3 : 0;
        std::vector<float>& values = tensors[parameter.tensor.name];
        values.resize(parameter.tensor.size());
        std::ranges::generate(values,
                              [&] { return static_cast<float>(mean + spread * (2 * random.uniform() - 1)); });
        for (size_t index = 5; parameter.role == Role::layer_weight && index + 1 < values.size();
             index += 997) {
            values[index] = parameter.limit;
            values[index + 1] = -parameter.limit;
        }
    }
    return tensors;
}

struct Outcome {
    double validation_loss = 0;
    Tensors gradients;
    std::vector<double> losses;
    Tensors weights;
};

Outcome exercise(train::Learner& learner, const Shape& shape, const Tensors& start) {
    for (const auto& [name, values] : start) {
        learner.write_tensor(name, values);
    }
    learner.restart_optimiser();
    Outcome outcome;
    outcome.validation_loss = learner.validate(RandomBatch(shape, 77, 99).view());
    learner.gradient(RandomBatch(shape, kSamples, 0).view(), {});
    for (const auto& [name, values] : start) {
        outcome.gradients[name].resize(values.size());
        learner.read_gradient(name, outcome.gradients[name]);
    }
    for (uint64_t step = 1; step <= kSteps; ++step) {
        const train::Step settings = {step, 1e-3, static_cast<double>(step - 1) / kSteps};
        outcome.losses.push_back(learner.train(RandomBatch(shape, kSamples, step).view(), settings));
    }
    for (const Parameter& parameter : parameters_of(shape)) {
        outcome.weights[parameter.tensor.name] = tensor_of(learner, parameter.tensor);
    }
    return outcome;
}

// The L2 distance between two tensors; an empty second one counts as zeros.
double distance(std::span<const float> from, std::span<const float> to = {}) {
    double sum = 0;
    for (size_t index = 0; index < from.size(); ++index) {
        const double difference = from[index] - (to.empty() ? 0 : to[index]);
        sum += difference * difference;
    }
    return std::sqrt(sum);
}

// The first two layers' gradients pass through bfloat16, whose rounding is up to 2^-8 of each term.
double gradient_tolerance(const std::string& name) {
    const bool is_rounded =
        name.starts_with("transformer.") || (name.starts_with("layer0.") && name.ends_with("weight"));
    return is_rounded ? 4e-3 : 1e-4;
}

// The optimiser divides by a gradient's size, which magnifies the rounding of those near zero. So the weights
// get more room, measured against the distance that they moved.
void expect_alike(const Outcome& tuned, const Outcome& reference, const Tensors& start) {
    EXPECT_NEAR(tuned.validation_loss, reference.validation_loss, 1e-5 * reference.validation_loss);
    for (size_t step = 0; step < kSteps; ++step) {
        EXPECT_NEAR(tuned.losses[step], reference.losses[step], 2e-4 * reference.losses[step])
            << "step " << step;
    }
    for (const auto& [name, expected] : reference.gradients) {
        EXPECT_LT(distance(tuned.gradients.at(name), expected), gradient_tolerance(name) * distance(expected))
            << name;
    }
    for (const auto& [name, expected] : reference.weights) {
        EXPECT_LT(distance(tuned.weights.at(name), expected), 3e-2 * distance(expected, start.at(name)))
            << name;
    }
}

class TunedBackEnd : public testing::TestWithParam<Case> {
protected:
    void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(TunedBackEnd, FollowsTheReferenceInLossGradientsAndWeights) {
    const Case& tested = GetParam();
    const LearnerSettings settings = {
        parse_shape(tested.net), {tested.loss, 0.9, 0.4}, tested.optimiser, tested.threads};
    const Tensors start = lively_weights(settings.shape);
    const Outcome reference = exercise(*make_reference_learner(settings, "cpu"), settings.shape, start);
    std::vector<std::string> descriptions;
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        const std::unique_ptr<train::Learner> tuned = make_tuned_learner(settings);
        SCOPED_TRACE(tuned->description());
        EXPECT_EQ(std::ranges::count(descriptions, tuned->description()), 0) << "the target did not change";
        descriptions.push_back(tuned->description());
        expect_alike(exercise(*tuned, settings.shape, start), reference, start);
    }
}

constexpr train::OptimiserSettings kRanger = {.kind = train::OptimiserKind::ranger, .epsilon = 1e-7};
constexpr train::OptimiserSettings kClippedRanger = {.kind = train::OptimiserKind::ranger, .clip_norm = 0.01};
constexpr train::OptimiserSettings kAdamW = {.kind = train::OptimiserKind::adamw, .weight_decay = 0.1};
constexpr train::OptimiserSettings kBulletAdamW = {
    .kind = train::OptimiserKind::adamw, .weight_decay = 0.01, .corrects_bias = false};

INSTANTIATE_TEST_SUITE_P(
    Shapes, TunedBackEnd,
    testing::Values(Case{"sf15", "sf15.1", LossKind::power, kRanger, 2},
                    Case{"sf12", "sf12", LossKind::cross_entropy, kClippedRanger, 3},
                    Case{"sf12_plain", "sf12:factors=0", LossKind::power, kAdamW, 1},
                    Case{"hidden512", "chess768:hidden=512", LossKind::squared, kBulletAdamW, 2},
                    Case{"hidden137", "chess768:hidden=137", LossKind::squared, kRanger, 1}),
    [](const testing::TestParamInfo<Case>& tested) { return tested.param.label; });

}  // namespace
}  // namespace plyline::nnue
