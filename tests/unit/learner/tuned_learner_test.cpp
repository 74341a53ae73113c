#include "nnue/tuned/tuned_learner.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numbers>

#include "learner/flag_settings.h"
#include "learner/random_batch.h"
#include "learner/shared_gradient.h"
#include "support/test_files.h"
#include "train/learning.h"

namespace {
std::atomic<size_t> allocations = 0;
}

// These replace the program's own, to count.
[[gnu::noinline]] void* operator new(size_t bytes) {
    ++allocations;
    void* memory = std::malloc(std::max<size_t>(bytes, 1));
    return memory ? memory : throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
    std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept {
    std::free(memory);
}

namespace plyline::nnue {
namespace {

const std::string four_buckets =
    "king-buckets=0/0/1/1/2/2/2/2/3/3/3/3/3/3/3/3/3/3/3/3/3/3/3/3/3/3/3/3/3/3/3/3";

std::unique_ptr<train::Learner> fresh_learner(const Shape& shape, size_t threads,
                                              const std::string& flags = "") {
    std::unique_ptr<train::Learner> learner = make_tuned_learner(settings_of(shape.name, flags, threads));
    learner->initialise(1);
    learner->restart_optimiser();
    return learner;
}

double decay_of(const LearnerSettings& settings, const train::TensorInfo& tensor) {
    const std::optional<double> own =
        settings.stored_parameters()[Parameters(settings.shape).index_of(tensor)].weight_decay;
    return settings.optimiser.for_tensor(tensor.name, false, own).weight_decay;
}

TEST(BucketDecay, ReachesOnlyTheBucketsOwnRowsAndLeavesTheStartToTheFactors) {
    const std::string flags = "optimizer=adamw weight-decay=0.25 bucket-weight-decay=4";
    const LearnerSettings settings = settings_of("sf15.1:hidden=32", flags);
    const std::unique_ptr<train::Learner> learner = fresh_learner(settings.shape, 1, flags);
    for (const Parameter& parameter : Parameters(settings.shape)) {
        const std::string& name = parameter.tensor.name;
        const bool is_buckets = name == "transformer.weight" || name == "psqt.weight";
        EXPECT_EQ(decay_of(settings, parameter.tensor), is_buckets ? 4 : 0.25) << name;
        const std::vector<float> values = tensor_of(*learner, parameter.tensor);
        if (is_buckets || name == "transformer.factor") {
            EXPECT_EQ(std::ranges::all_of(values, [](float value) { return value == 0; }), is_buckets)
                << name;
        } else if (name == "psqt.factor") {
            // The enemy's queen is the tenth plane, and worth 2538 of Stockfish's 600.
            EXPECT_FLOAT_EQ(values[size_t{9} * 64 * settings.shape.stacks], -2538.0F / 600);
        }
    }
    const LearnerSettings plain = settings_of("chess768", flags);
    EXPECT_EQ(decay_of(plain, Parameters(plain.shape).front().tensor), 0.25);
}

void expect_same_state(const train::Learner& one, const train::Learner& other) {
    for (const train::TensorInfo& tensor : one.tensors()) {
        EXPECT_TRUE(tensor_of(one, tensor) == tensor_of(other, tensor)) << tensor.name;
    }
}

// The loss of one position under a net whose score is `predicted` whatever the pieces.
double loss_of(const std::string& flags, double predicted, int16_t score, int8_t result) {
    const Shape shape = parse_shape("chess768:hidden=16");
    const std::unique_ptr<train::Learner> learner = fresh_learner(shape, 1, flags);
    learner->write_tensor("layer0.weight", std::vector<float>(32));
    learner->write_tensor("layer0.bias", std::vector{static_cast<float>(predicted / shape.score_scale)});
    RandomBatch batch(shape, 1, 0);
    batch.tensors().scores[0] = score;
    batch.tensors().results[0] = result;
    return learner->validate(batch.view());
}

TEST(TunedLearner, ThePowerLossHasTheValuesThatNnuePytorchComputes) {
    EXPECT_NEAR(loss_of("lambda=1", 100, 300, 1), 0.00364572796, 2e-8);
    EXPECT_NEAR(loss_of("lambda=0.7", -50, 0, 0), 0.000176036109, 2e-9);
    EXPECT_NEAR(loss_of("lambda=0.8 tb-remap-base=4000", 900, -31990, -1), 0.804613132, 1e-6);
}

TEST(TunedLearner, TheOtherLossesHaveTheirTextbookValues) {
    EXPECT_NEAR(loss_of("loss=squared wdl=1", 0, 123, 1), 0.25, 1e-7);
    EXPECT_NEAR(loss_of("loss=cross-entropy lambda=0", 0, 123, -1), std::numbers::ln2, 1e-6);
    EXPECT_NEAR(loss_of("loss=cross-entropy lambda=1", 200, 200, -1), 0, 1e-6);
}

// A net's score of 0 expects half a point, and one of 400 ln 3 three quarters.
TEST(TunedLearner, TheLopsidedLossIsLargerOnlyWhereTheNetExpectsTooMuch) {
    const std::string flags = "loss=lopsided wdl=1 draw-asymmetry=0.15";
    EXPECT_NEAR(loss_of(flags, 0, 0, 1), 0.25, 1e-7);
    EXPECT_NEAR(loss_of(flags, 0, 0, -1), 1.15 * 0.25, 1e-7);
    EXPECT_NEAR(loss_of(flags, 400 * std::log(3), 0, 0), 1.3 * 0.0625, 1e-7);
}

// The bytes are those of plyline-stream(5).
TEST(TunedLearner, ALoneLabelIsTheWholeTargetWhateverLambdaIs) {
    for (const std::string loss : {"loss=power ", "loss=squared ", "loss=cross-entropy "}) {
        for (const char* lambda : {"lambda=0", "lambda=0.25", "lambda=1"}) {
            EXPECT_EQ(loss_of(loss + lambda, 50, 300, 4), loss_of(loss + "lambda=1", 50, 300, -1));
            EXPECT_EQ(loss_of(loss + lambda, 50, 0, 7), loss_of(loss + "lambda=0", 50, 300, -1));
            EXPECT_EQ(loss_of(loss + lambda, 50, 0, 9), loss_of(loss + "lambda=0", 50, -300, 1));
        }
    }
}

// Long enough for the backlog of the unused rows to fill and start again. Asking for the gradient's memory
// makes every row take every step at once.
TEST(TunedLearner, AFusedStepEqualsGradientAndApplyToTheBit) {
    const Shape shape = parse_shape("chess768:hidden=32,pawn-pairs=1,layers=8," + four_buckets);
    for (const char* flags :
         {"optimizer=ranger", "optimizer=muon", "optimizer=adamw weight-decay=0.1",
          "optimizer=sgd weight-decay=0.1",
          "optimizer=adamw lookahead-steps=4 optimizer-group=relation*:optimizer=rmsprop"}) {
        const auto fused = fresh_learner(shape, 2, flags);
        const auto unfused = fresh_learner(shape, 2, flags);
        for (uint64_t number = 1; number <= 55; ++number) {
            const RandomBatch batch(shape, 10, number);
            const train::Step step = {number, 1e-3 / static_cast<double>(number)};
            EXPECT_EQ(train_on(*fused, batch.view(), step), unfused->gradient(batch.view(), step));
            unfused->gradient_memory();
            unfused->apply(step);
        }
        expect_same_state(*fused, *unfused);
    }
}

// The limits run from one that clips every step, through some that the bound on the norm exceeds, to none.
TEST(TunedLearner, AClippedStepIsTheSameToTheBitWhetherOrNotItsRelationsAreFused) {
    const Shape shape = parse_shape("chess768:hidden=32,pawn-pairs=1,layers=8," + four_buckets);
    for (const char* limit : {"0.001", "0.03", "0.3", "3", "1000", "0"}) {
        const std::string flags = std::string("optimizer=rangerlite clip-norm=") + limit;
        const auto fused = fresh_learner(shape, 2, flags);
        const auto unfused = fresh_learner(shape, 2, flags);
        for (uint64_t number = 1; number <= 55; ++number) {
            const RandomBatch batch(shape, 10, number);
            EXPECT_EQ(train_on(*fused, batch.view(), {number, 1e-3}),
                      unfused->gradient(batch.view(), {number, 1e-3}));
            unfused->apply({number, 1e-3});
        }
        expect_same_state(*fused, *unfused);
    }
}

TEST(TunedLearner, ACopyOfItsTensorsContinuesIdenticallyWhateverCameBetween) {
    for (const auto& [net, flags] :
         {std::pair("sf15.1:hidden=160", std::string()),
          std::pair("sf-dev-2026-08:hidden=32", todays_recipe + "weight-decay=1e-5")}) {
        const Shape shape = parse_shape(net);
        const auto original = fresh_learner(shape, 5, flags);
        const auto copy = make_tuned_learner(settings_of(net, flags, 5));
        for (uint64_t step = 1; step <= 3; ++step) {
            train_on(*original, RandomBatch(shape, 500, step).view(), {step, 1e-3});
        }
        for (const train::TensorInfo& tensor : original->tensors()) {
            copy->write_tensor(tensor.name, tensor_of(*original, tensor));
        }
        for (uint64_t step = 4; step <= 8; ++step) {
            copy->validate(RandomBatch(shape, 300 * step, 0).view());
            const RandomBatch batch(shape, 500, step);
            EXPECT_EQ(train_on(*original, batch.view(), {step, 1e-3}),
                      train_on(*copy, batch.view(), {step, 1e-3}));
        }
        expect_same_state(*original, *copy);
    }
}

// As the ranks of a data-parallel run do. The norm is clipped, so it must be that of the shared gradient.
TEST(TunedLearner, ApplyTakesTheGradientThatIsWrittenToItsMemory) {
    const Shape shape = parse_shape("chess768:hidden=32,pawn-pairs=1," + four_buckets);
    const auto giver = fresh_learner(shape, 2, "optimizer=sgd clip-norm=1e-3");
    const auto taker = fresh_learner(shape, 2, "optimizer=sgd clip-norm=1e-3");
    giver->gradient(RandomBatch(shape, 100, 1).view(), {});
    taker->gradient(RandomBatch(shape, 10, 2).view(), {});
    const std::vector<std::span<float>> given = shared_gradient(*giver);
    const std::vector<std::span<float>> taken = shared_gradient(*taker);
    for (size_t index = 0; index < given.size(); ++index) {
        std::ranges::copy(given[index], taken[index].begin());
    }
    giver->apply({1, 0.1});
    taker->apply({1, 0.1});
    expect_same_state(*giver, *taker);
}

// With no weights after it, only the penalty moves the first layer. Every sum is its bias, 1/2, so each of
// the 2 x 20 outputs has the gradient 0.01 / 40 by itself, and 1 times that by its bias.
TEST(TunedLearner, TheSparsityPenaltyIsOnTheMeanOfTheFirstLayersOutputsAndIsNotReported) {
    const Shape shape = parse_shape("chess768:hidden=20");
    const RandomBatch batch(shape, 50, 1);
    std::vector<float> gradient(20);
    const auto loss_with = [&](const std::string& flags) {
        const auto learner = make_tuned_learner(settings_of(shape.name, flags));
        learner->write_tensor("transformer.bias", std::vector(20, 0.5F));
        const double loss = learner->gradient(batch.view(), {});
        learner->read_gradient("transformer.bias", gradient);
        return loss;
    };
    const double plain_loss = loss_with("");
    EXPECT_EQ(loss_with("sparsity-penalty=0.01"), plain_loss);
    for (const float value : gradient) {
        EXPECT_NEAR(value, 2 * 0.01 / 40, 4e-3 * value);
    }
}

TEST(TunedLearner, RangerLiteShowsItsSlowWeights) {
    const Shape shape = parse_shape("chess768:hidden=16");
    const auto learner = fresh_learner(shape, 1, "optimizer=rangerlite");
    const RandomBatch batch(shape, 100, 1);
    const double untrained = learner->validate(batch.view());
    const std::vector<float> start = tensor_of(*learner, learner->tensors().front());
    for (uint64_t step = 1; step <= 5; ++step) {
        EXPECT_EQ(learner->validate(batch.view()), untrained);
        EXPECT_TRUE(tensor_of(*learner, learner->tensors().front()) == start);
        train_on(*learner, batch.view(), {step, 1e-3});
    }
    EXPECT_LT(learner->validate(batch.view()), untrained);
}

TEST(TunedLearner, ARelationThatTheNetLacksIsRefused) {
    const Shape shape = parse_shape("chess768:hidden=16,pawn-pairs=1");
    RandomBatch batch(shape, 100, 3);
    write_relations(batch.tensors(), 81, std::vector<uint32_t>{7, 4560});
    EXPECT_TRUE(
        fails_with([&] { train_on(*fresh_learner(shape, 2), batch.view(), {1, 1e-3}); }, "sample 41 of"));
}

TEST(TunedLearner, AStepAfterTheFirstAllocatesNothing) {
    for (const char* net : {"sf15.1:hidden=32", "chess768", "chess768:pawn-pairs=1"}) {
        const Shape shape = parse_shape(net);
        const auto learner = fresh_learner(shape, 2);
        train_on(*learner, RandomBatch(shape, 2000, 0).view(), {1, 1e-3});
        for (uint64_t step = 2; step <= 6; ++step) {
            const RandomBatch batch(shape, 2000, step);
            const size_t before = allocations;
            train_on(*learner, batch.view(), {step, 1e-3});
            EXPECT_EQ(allocations, before) << net;
        }
    }
}

TEST(TunedLearner, AnImpossibleBatchIsRefused) {
    const Shape shape = parse_shape("sf12:hidden=32,factors=0");
    const auto learner = fresh_learner(shape, 2);
    const auto refusal = [&](const auto& damage, std::string_view message) {
        RandomBatch batch(shape, 100, 3);
        batch.tensors().pieces[40] = 5;
        std::ranges::fill(batch.tensors().features.subspan(80 * kMostPieces, 2 * kMostPieces), 700);
        damage(batch.tensors());
        return fails_with([&] { train_on(*learner, batch.view(), {1, 1e-3}); }, message);
    };
    EXPECT_FALSE(refusal([](WritableSparseBatch /*batch*/) {}, ""));
    EXPECT_TRUE(refusal([](WritableSparseBatch batch) { batch.pieces[40] = 33; }, "sample 41 of"));
    EXPECT_TRUE(refusal([](WritableSparseBatch batch) { batch.results[40] = 2; }, "sample 41 of"));
    EXPECT_TRUE(
        refusal([](WritableSparseBatch batch) { batch.features[80 * kMostPieces] = 50000; }, "sample 41 of"));
    EXPECT_TRUE(
        refusal([](WritableSparseBatch batch) { batch.features[80 * kMostPieces + 2] = 5; }, "sample 41 of"));
}

TEST(TunedLearner, ALossThatIsNotFiniteMovesNoWeight) {
    const Shape shape = parse_shape("sf12:hidden=32");
    const auto learner = fresh_learner(shape, 2);
    learner->write_tensor("layer2.bias", std::vector{std::numeric_limits<float>::infinity()});
    const train::TensorInfo rows = learner->tensors().front();
    const std::vector<float> before = tensor_of(*learner, rows);
    EXPECT_FALSE(std::isfinite(train_on(*learner, RandomBatch(shape, 64, 1).view(), {1, 1e-3})));
    EXPECT_TRUE(tensor_of(*learner, rows) == before);
}

}  // namespace
}  // namespace plyline::nnue
