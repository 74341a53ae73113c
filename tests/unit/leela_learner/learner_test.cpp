#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random.h"
#include "leela/parameters.h"
#include "leela/torch/reference_learner.h"
#include "leela/tuned/tuned_learner.h"
#include "support/test_files.h"
#include "train/flag_words.h"
#include "train/formats/state_dict.h"
#include "train/learning.h"

namespace plyline::leela {
namespace {

using Values = std::vector<float>;
using LearnerPointer = std::unique_ptr<train::Learner>;
using Maker = LearnerPointer (*)(const train::LearnerRequest&, const LearnerSettings&);

constexpr std::string_view kTinyHeads =
    ",value-channels=2,value-hidden=6,moves-left-channels=2,moves-left-hidden=6";
constexpr train::Step kFirstStep = {.learning_rate = 0.01};

class OwnedBatch {
public:
    explicit OwnedBatch(size_t samples)
        : payload_(stream::payload_bytes(batch_encoding(), samples)), tensors_(payload_, samples) {
        std::ranges::fill(tensors_.moves, kNoMove);
        std::ranges::fill(tensors_.input_formats, 1);
        std::ranges::fill(tensors_.known, kKnowsLegalMoves | kKnowsBest | kKnowsPliesLeft);
    }

    // With every kind of sample that old records give.
    OwnedBatch(size_t samples, uint64_t seed) : OwnedBatch(samples) {
        Random random(seed);
        const auto real = [&] { return static_cast<float>(random.uniform()); };
        for (size_t bit = 0; bit < samples * kInputValues; ++bit) {
            tensors_.planes[bit / 64] |= uint64_t{real() < 0.1F ? 1U : 0U} << (bit % 64);
        }
        for (size_t sample = 0; sample < samples; ++sample) {
            tensors_.rule50[sample] = real();
            tensors_.known[sample] = static_cast<uint8_t>(7 - sample % 8);
            tensors_.result[2 * sample] = static_cast<float>(sample % 3) - 1;
            tensors_.result[2 * sample + 1] = sample % 3 == 1 ? 1 : 0;
            tensors_.best[2 * sample] = real() - 0.5F;
            tensors_.best[2 * sample + 1] = real() / 2;
            tensors_.plies_left[sample] = real() * 30;
            for (size_t move = sample % 50; move < kPolicySize; move += 61 + sample % 2 * 900) {
                add_move(sample, move, real() / 15);
            }
        }
    }

    void add_move(size_t sample, size_t move, float share) const {
        const size_t slot = sample * kMostMoves + tensors_.move_counts[sample]++;
        tensors_.moves[slot] = static_cast<uint16_t>(move);
        tensors_.probabilities[slot] = share;
    }

    WritableBatch& tensors() { return tensors_; }
    stream::Batch batch() const { return {.samples = tensors_.size(), .payload = payload_}; }

private:
    std::vector<std::byte> payload_;
    WritableBatch tensors_;
};

Values tensor_of(const train::Learner& learner, const train::TensorInfo& tensor) {
    Values values(tensor.size());
    learner.read_tensor(tensor.name, values);
    return values;
}

Values gradient_of(const train::Learner& learner, const train::TensorInfo& tensor) {
    Values values(tensor.size());
    learner.read_gradient(tensor.name, values);
    return values;
}

double length_of(const Values& values) {
    return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

Values minus(Values left, const Values& right) {
    std::ranges::transform(left, right, left.begin(), std::minus<>());
    return left;
}

void expect_close(const Values& actual, const Values& expected, double share, const std::string& name) {
    EXPECT_LE(length_of(minus(actual, expected)), share * length_of(expected) + 1e-7) << name;
}

Shape tiny_shape(const std::string& options) {
    return parse_shape("leela:blocks=2," + options + std::string(kTinyHeads));
}

LearnerPointer started(Maker make, const LearnerSettings& settings, size_t threads = 1,
                       const train::OptimiserSettings& optimiser = optimiser_of("optimizer=adam")) {
    LearnerPointer learner = make({.optimiser = optimiser, .threads = threads}, settings);
    learner->initialise(3);
    if (settings.shape.has_moves_left()) {
        learner->write_tensor("moves_left.output.bias", Values{9});
    }
    learner->restart_optimiser();
    return learner;
}

class PyTorchOracle {
public:
    Values operator[](const std::string& name) const {
        const train::TensorInfo& tensor = *std::ranges::find(file_.tensors(), name, &train::TensorInfo::name);
        Values values(tensor.size());
        file_.read(tensor, values);
        return values;
    }

    void fill(OwnedBatch& batch) const {
        WritableBatch& tensors = batch.tensors();
        const Values planes = (*this)["batch.planes"];
        for (size_t bit = 0; bit < planes.size(); ++bit) {
            tensors.planes[bit / 64] |= static_cast<uint64_t>(planes[bit]) << (bit % 64);
        }
        const Values policy = (*this)["batch.policy"];
        for (size_t index = 0; index < policy.size(); ++index) {
            if (policy[index] >= 0) {
                batch.add_move(index / kPolicySize, index % kPolicySize, policy[index]);
            }
        }
        std::ranges::copy((*this)["batch.rule50"], tensors.rule50.begin());
        std::ranges::copy((*this)["batch.result"], tensors.result.begin());
        std::ranges::copy((*this)["batch.best"], tensors.best.begin());
        std::ranges::copy((*this)["batch.plies_left"], tensors.plies_left.begin());
    }

private:
    train::StateDict file_{own_data("leela/oracle.pt")};
};

class LeelaBackEnd : public testing::TestWithParam<Maker> {};

TEST_P(LeelaBackEnd, LossesGradientAndStatisticsAreThoseOfAnIndependentPyTorchModel) {
    const PyTorchOracle oracle;
    const Shape shape = tiny_shape("filters=4,se-ratio=1");
    const LearnerPointer learner = started(GetParam(), {shape});
    for (const Parameter& parameter : parameters_of(shape)) {
        learner->write_tensor(parameter.tensor.name, oracle["weights." + parameter.tensor.name]);
    }
    OwnedBatch batch(3);
    oracle.fill(batch);

    const Values losses = oracle["losses"];
    EXPECT_NEAR(learner->gradient(batch.batch(), kFirstStep), losses[3], 1e-5);
    for (size_t index = 0; index < 3; ++index) {
        EXPECT_NEAR(learner->figures()[index].value, losses[index], 1e-5);
    }
    for (const Parameter& parameter : parameters_of(shape)) {
        const auto& [tensor, role, layer] = std::tie(parameter.tensor, parameter.role, parameter.layer);
        if (role == Role::norm_mean || role == Role::norm_variance) {
            expect_close(tensor_of(*learner, tensor), oracle["statistics." + tensor.name], 1e-4, tensor.name);
        } else {
            expect_close(gradient_of(*learner, tensor), oracle["gradient." + tensor.name], 1e-4, tensor.name);
        }
    }
}

TEST_P(LeelaBackEnd, AStepKeepsEachKernelWithinItsNormAndTheMoveWithinTheClip) {
    const Shape shape = tiny_shape("filters=8");
    const LearnerPointer learner =
        started(GetParam(), {shape}, 1, optimiser_of("optimizer=sgd beta1=0 clip-norm=0.01"));
    const auto all_weights = [&] {
        Values all;
        for (const Parameter& parameter : parameters_of(shape)) {
            if (parameter.is_trained()) {
                std::ranges::copy(tensor_of(*learner, parameter.tensor), std::back_inserter(all));
            }
        }
        return all;
    };
    const OwnedBatch batch(4, 1);
    // A step of no length applies the limits, and halving then leaves room under them.
    train_on(*learner, batch.batch(), {});
    for (const Parameter& parameter : parameters_of(shape)) {
        Values values = tensor_of(*learner, parameter.tensor);
        std::ranges::for_each(values, [](float& value) { value /= 2; });
        learner->write_tensor(parameter.tensor.name, values);
    }
    const Values before = all_weights();
    train_on(*learner, batch.batch(), {.learning_rate = 2});
    EXPECT_NEAR(length_of(minus(all_weights(), before)), 0.02, 1e-5);

    const train::TensorInfo stem = {"stem.weight", {8, 112, 3, 3}};
    learner->write_tensor(stem.name, Values(stem.size(), 1));
    train_on(*learner, batch.batch(), kFirstStep);
    EXPECT_NEAR(length_of(tensor_of(*learner, stem)), std::sqrt(2.0 * 1008 * 8 / (1008 + 8)), 1e-3);
}

TEST_P(LeelaBackEnd, AccumulatedPartsGiveTheMeanOfTheirGradients) {
    const Shape shape = tiny_shape("filters=8");
    const LearnerPointer learner = started(GetParam(), {shape});
    const OwnedBatch first(3, 1);
    const OwnedBatch second(3, 2);
    for (const Parameter& parameter : parameters_of(shape)) {
        if (parameter.is_trained() && parameter.layer.name.starts_with("value")) {
            learner->gradient(first.batch(), kFirstStep);
            Values mean = gradient_of(*learner, parameter.tensor);
            learner->gradient(second.batch(), kFirstStep);
            std::ranges::transform(mean, gradient_of(*learner, parameter.tensor), mean.begin(),
                                   [](float left, float right) { return (left + right) / 2; });
            learner->gradient(first.batch(), {.part = 0, .parts = 2});
            learner->gradient(second.batch(), {.part = 1, .parts = 2});
            expect_close(gradient_of(*learner, parameter.tensor), mean, 1e-4, parameter.tensor.name);
        }
    }
}

TEST_P(LeelaBackEnd, MixedPrecisionChangesTheGradientOnlyALittle) {
    const Shape shape = tiny_shape("filters=8");
    const LearnerPointer exact = started(GetParam(), {shape});
    const LearnerPointer mixed =
        started(GetParam(), {.shape = shape, .precision = train::Precision::bfloat16});
    const OwnedBatch batch(8, 1);
    const double loss = exact->gradient(batch.batch(), kFirstStep);
    const double rounded = mixed->gradient(batch.batch(), kFirstStep);
    EXPECT_NE(rounded, loss);
    EXPECT_NEAR(rounded, loss, 0.02);
    const train::TensorInfo stem = parameters_of(shape).front().tensor;
    expect_close(gradient_of(*mixed, stem), gradient_of(*exact, stem), 0.25, stem.name);
}

TEST_P(LeelaBackEnd, ValidationChangesNothingAndABadBatchIsRefused) {
    const LearnerPointer learner = started(GetParam(), {tiny_shape("filters=8")});
    const LearnerPointer untouched = started(GetParam(), {tiny_shape("filters=8")});
    OwnedBatch batch(2, 1);
    learner->validate(batch.batch());
    batch.tensors().input_formats[1] = 3;
    EXPECT_TRUE(
        fails_with([&] { train_on(*learner, batch.batch(), kFirstStep); }, "input format 3 and the net 1"));
    batch.tensors().input_formats[1] = 1;
    batch.tensors().moves[kMostMoves] = 5000;
    EXPECT_TRUE(fails_with([&] { train_on(*learner, batch.batch(), kFirstStep); }, "sample 2 of the batch"));

    const OwnedBatch sound(2, 2);
    EXPECT_EQ(train_on(*learner, sound.batch(), kFirstStep), train_on(*untouched, sound.batch(), kFirstStep));
    for (const train::TensorInfo& tensor : learner->tensors()) {
        EXPECT_EQ(tensor_of(*learner, tensor), tensor_of(*untouched, tensor)) << tensor.name;
    }
}

INSTANTIATE_TEST_SUITE_P(Leela, LeelaBackEnd, testing::Values(make_reference_learner, make_tuned_learner),
                         [](const auto& which) { return which.index == 0 ? "Reference" : "Tuned"; });

class LeelaShape : public testing::TestWithParam<const char*> {};

// 53 samples are more than one group for each of two lanes.
TEST_P(LeelaShape, TheTunedBackEndFollowsTheReferenceThroughAStep) {
    const LearnerSettings settings = {
        tiny_shape(GetParam()),
        {.policy_weight = 0.7, .value_weight = 2, .moves_left_weight = 3, .q_ratio = 0.6}};
    const train::OptimiserSettings optimiser =
        optimiser_of("optimizer=adamw epsilon=1e-2 weight-decay=0.1 clip-norm=1");
    const LearnerPointer reference = started(make_reference_learner, settings, 1, optimiser);
    const LearnerPointer tuned = started(make_tuned_learner, settings, 2, optimiser);
    ASSERT_EQ(tuned->tensors(), reference->tensors());

    const OwnedBatch batch(53, 1);
    EXPECT_NEAR(train_on(*tuned, batch.batch(), kFirstStep), train_on(*reference, batch.batch(), kFirstStep),
                1e-4);
    // A ReLU whose input is within rounding of zero may pass its gradient in one and not in the other.
    for (const train::TensorInfo& tensor : reference->tensors()) {
        expect_close(tensor_of(*tuned, tensor), tensor_of(*reference, tensor), 1e-2, tensor.name);
    }
    for (const size_t samples : {1, 200}) {
        const OwnedBatch held_out(samples, 2);
        EXPECT_NEAR(tuned->validate(held_out.batch()), reference->validate(held_out.batch()), 1e-3);
        for (size_t index = 0; index < reference->figures().size(); ++index) {
            EXPECT_NEAR(tuned->figures()[index].value, reference->figures()[index].value, 1e-3) << index;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Leela, LeelaShape,
                         testing::Values("filters=40", "filters=32,se-bias=1,second-norm=1",
                                         "filters=8,norm=0,se-bias=1,moves-left=0", "filters=8,se-ratio=0"));

}  // namespace
}  // namespace plyline::leela
