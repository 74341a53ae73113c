#include "learner/back_end_cases.h"

#include <cmath>

#include <gtest/gtest.h>

#include "learner/engine_heads.h"
#include "learner/flag_settings.h"
#include "nnue/batch_result.h"
#include "nnue/torch/reference_learner.h"
#include "train/learning.h"

namespace plyline::nnue {
namespace {

constexpr size_t kSamples = 901;
constexpr uint64_t kSteps = 12;  // Past Ranger's plain first steps and two lookaheads.

// Two trajectories part quickly once a dense weight rounds differently, or under long early steps of fixed
// size.
double gentle_rate(const LearnerSettings& settings) {
    const train::Optimiser& optimiser = settings.optimiser.usual;
    const bool starts_fast =
        !optimiser.corrects_bias || optimiser.name == "rmsprop" || optimiser.matrix_rule != nullptr;
    return settings.weight_scale(Role::layer_weight) > 0 || starts_fast ? 5e-5 : 1e-3;
}

// The first two layers' gradients pass through bfloat16, whose rounding is up to 2^-8 of each term.
double gradient_tolerance(const std::string& name) {
    const bool is_rounded = name.starts_with("transformer.") || name == "relation.weight" ||
                            (name.starts_with("layer0.") && name.ends_with("weight"));
    return is_rounded ? 4e-3 : 1e-4;
}

// A third of its positions have only a score, and a third only a result.
RandomBatch with_lone_labels(RandomBatch batch) {
    const std::span<int8_t> results = batch.tensors().results;
    for (size_t position = 0; position + 1 < results.size(); position += 3) {
        results[position] = BatchResult::kScoreOnly;
        results[position + 1] += BatchResult::kResultOnly;
    }
    return batch;
}

LearnerSettings settings_for(const Case& tested) {
    LearnerSettings settings =
        settings_of(tested.net, tested.flags + " start-lambda=0.9 end-lambda=0.4", tested.threads);
    if (tested.head != nullptr) {
        settings.shape = with_head(settings.shape, tested.head());
    }
    return settings;
}

}  // namespace

double distance(std::span<const float> from, std::span<const float> to) {
    double sum = 0;
    for (size_t index = 0; index < from.size(); ++index) {
        const double difference = from[index] - (to.empty() ? 0 : to[index]);
        sum += difference * difference;
    }
    return std::sqrt(sum);
}

ReferenceRun::ReferenceRun(const Case& tested)
    : settings_(settings_for(tested)), start_(lively_weights(settings_.shape)) {
    LearnerSettings single = settings_;
    single.threads = 1;
    reference_ = exercise(*make_reference_learner(single, "cpu"));
}

ReferenceRun::Outcome ReferenceRun::exercise(train::Learner& learner) const {
    const Shape& shape = settings_.shape;
    const double rate = gentle_rate(settings_);
    for (const auto& [name, values] : start_) {
        learner.write_tensor(name, values);
    }
    learner.restart_optimiser();
    Outcome outcome;
    outcome.validation_loss = learner.validate(with_lone_labels(RandomBatch(shape, 77, 99)).view());
    learner.gradient(RandomBatch(shape, kSamples, 0).view(), {.part = 0, .parts = 2});
    learner.gradient(RandomBatch(shape, kSamples / 2, 98).view(), {.part = 1, .parts = 2});
    for (const auto& [name, values] : start_) {
        outcome.gradients[name].resize(values.size());
        learner.read_gradient(name, outcome.gradients[name]);
    }
    for (uint64_t step = 1; step <= kSteps; ++step) {
        const train::Step settings = {.optimiser_step = step,
                                      .learning_rate = rate,
                                      .progress = static_cast<double>(step - 1) / kSteps,
                                      .steps_done = step - 1};
        outcome.losses.push_back(train_on(learner, RandomBatch(shape, kSamples, step).view(), settings));
    }
    outcome.losses.push_back(learner.validate(RandomBatch(shape, kSamples, 97).view()));
    for (const Parameter& parameter : Parameters(shape)) {
        outcome.weights[parameter.tensor.name] = tensor_of(learner, parameter.tensor);
    }
    return outcome;
}

// The optimiser divides by a gradient's size, which magnifies the rounding of those near zero. So the weights
// get more room, measured against the distance that they moved.
void ReferenceRun::expect_alike(train::Learner& learner) const {
    const Outcome tuned = exercise(learner);
    EXPECT_NEAR(tuned.validation_loss, reference_.validation_loss, 1e-5 * reference_.validation_loss);
    for (size_t step = 0; step < reference_.losses.size(); ++step) {
        EXPECT_NEAR(tuned.losses[step], reference_.losses[step], 2e-4 * reference_.losses[step])
            << "step " << step;
    }
    for (const auto& [name, expected] : reference_.gradients) {
        EXPECT_LT(distance(tuned.gradients.at(name), expected), gradient_tolerance(name) * distance(expected))
            << name;
    }
    for (const auto& [name, expected] : reference_.weights) {
        EXPECT_LT(distance(tuned.weights.at(name), expected), 3e-2 * distance(expected, start_.at(name)))
            << name;
    }
}

std::vector<Case> all_cases() {
    const std::string bullet = "loss=squared optimizer=adamw weight-decay=0.01 bias-correction=false";
    const std::string buckets =
        "king-buckets=0/1/2/3/4/4/5/5/6/6/6/6/7/7/7/7/8/8/8/8/8/8/8/8/9/9/9/9/9/9/9/9";
    return {
        {"sf12", "sf12:hidden=32", "loss=cross-entropy clip-norm=0.01", 3},
        {"sf12_plain", "sf12:hidden=32,factors=0", "optimizer=adamw weight-decay=0.1", 1},
        {"sf12_floats", "sf12:hidden=32,factors=0", "optimizer=adamw weight-decay=0.1 accumulator=float32",
         1},
        {"sf15", "sf15.1:hidden=32", "epsilon=1e-7", 2},
        {"sf15_split_buckets", "sf15.1:hidden=32", "epsilon=1e-7", 24},
        {"sf15_floats", "sf15.1:hidden=32", "epsilon=1e-7 accumulator=float32", 2},
        {"sf15_bucket_decay", "sf15.1:hidden=32", "optimizer=adamw epsilon=1e-7 bucket-weight-decay=5", 2},
        {"sf16", "sf16:hidden=32",
         "optimizer=adam weight-decay=1e-4 pow-exp=2.2 qp-asymmetry=0.3 w1=4 w2=0.6", 2},
        {"sf16_1", "sf16.1:hidden=32", "optimizer=sgd weight-decay=0.1 in-scaling=300 out-offset=200", 2},
        {"sf17", "sf17:hidden=32",
         "optimizer=rmsprop beta1=0.5 beta2=0.5 epsilon=1e-5 jitter-lambda-sample=0.2 "
         "jitter-lambda-batch=0.1",
         2},
        {"sf_small", "sf-small:hidden=32",
         "optimizer=rangerlite clip-norm=0.01 ft-weight-decay=1e-4 dense-weight-decay=3e-4 "
         "lookahead-alpha=0.7",
         2},
        {"sf18", "sf18:hidden=32", todays_recipe, 2},
        {"sf_dev", "sf-dev-2026-08:hidden=32", todays_recipe, 3},
        {"sf_dev_unrounded", "sf-dev-2026-08:hidden=32", "epsilon=1e-7", 2},
        {"screlu", "chess768:hidden=512", bullet, 2},
        {"odd_width", "chess768:hidden=137", "loss=squared", 1},
        {"odd_width_floats", "chess768:hidden=137,activation=crelu", "loss=squared accumulator=float32", 2},
        {"crelu_buckets", "chess768:hidden=48,activation=crelu,output-buckets=8," + buckets, bullet, 2},
        {"layers", "chess768:hidden=150,activation=pairwise,output-buckets=3,layers=16/32," + buckets,
         bullet + " use-fake-weight-quantization=true", 2},
        {"integer_layers", "chess768:hidden=150,activation=crelu,output-buckets=2,layers=45", bullet, 2},
        {"deep", "chess768:hidden=40,mirror=1,layers=21/7/18/5,layer-activation=dual/crelu/screlu/dual",
         bullet, 2},
        {"wide_pairs", "chess768:hidden=534,activation=pairwise,output-buckets=32,layers=9/40", bullet, 2},
        {"pawn_pairs", "chess768:hidden=200,pawn-pairs=1", bullet + " use-fake-weight-quantization=true", 2},
        {"byte_pairs", "chess768:hidden=16,pawn-pairs=1,l0t=i8",
         bullet + " use-fake-weight-quantization=true", 1},
        {"float_pairs", "chess768:hidden=16,pawn-pairs=1", bullet + " accumulator=float32", 1},
        {"gated", "chess768:hidden=32,output-buckets=2,layers=2", bullet, 2, gated_head},
        {"joined", "chess768:hidden=32,activation=pairwise,layers=2", bullet, 2, joined_head},
        {"two_sided", "chess768:hidden=32,output-buckets=3,layers=2", "loss=squared", 2, two_sided_head},
        {"stormphrax",
         "stormphrax-2026-07:hidden=32,inputs=pieces + pawn-pairs + clock,clock=14 22,l0c=i16,file=l0w l0p "
         "l0c l0b l1w l1b l2w l2b l3w l3b",
         bullet, 2},
        {"alexandria", "alexandria-2026-05:hidden=32", bullet, 2},
        {"berserk", "berserk-2025-06:hidden=48", bullet, 2},
        {"unordered_stacks",
         "obsidian-2025-06:hidden=32,output-buckets=n - n / 3 * 3 + 3 * their-queen,queen-buckets=1", bullet,
         2},
        {"sf_queens", "sf-dev-2026-10:hidden=32", todays_recipe, 2},
        {"muon", "sf15.1:hidden=32", "optimizer=muon epsilon=1e-7 weight-decay=0.1 clip-norm=0.01", 2},
        {"sparse_pairs", "chess768:hidden=150,activation=pairwise,layers=16",
         "loss=squared sparsity-penalty=0.2", 2},
        {"sparse_odd_width", "chess768:hidden=75,activation=crelu",
         "loss=squared sparsity-penalty=0.2 clip-norm=0.01", 2},
        {"lopsided", "chess768:hidden=24", "loss=lopsided draw-asymmetry=0.5", 1},
        {"groups", "sf15.1:hidden=32",
         "optimizer=adamw epsilon=1e-7 "
         "optimizer-group=*.factor:optimizer=rangerlite,epsilon=1e-7,weight-decay=1e-4;layer1.*:optimizer="
         "sgd,lr-scale=30,lookahead-steps=2",
         2},
    };
}

}  // namespace plyline::nnue
