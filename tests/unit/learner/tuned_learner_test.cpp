#include "nnue/tuned/tuned_learner.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numbers>

#include "learner/random_batch.h"
#include "support/test_files.h"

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

std::unique_ptr<train::Learner> fresh_learner(const Shape& shape, size_t threads, LossSettings loss = {},
                                              train::OptimiserSettings optimiser = {}) {
    std::unique_ptr<train::Learner> learner = make_tuned_learner({shape, loss, optimiser, threads});
    learner->initialise(1);
    learner->restart_optimiser();
    return learner;
}

void expect_same_state(const train::Learner& one, const train::Learner& other) {
    for (const train::TensorInfo& tensor : one.tensors()) {
        EXPECT_TRUE(tensor_of(one, tensor) == tensor_of(other, tensor)) << tensor.name;
    }
}

// The loss of one position under a net whose score is `predicted` whatever the pieces.
double loss_of(LossKind kind, double predicted, int16_t score, int8_t result, double lambda) {
    const Shape shape = parse_shape("chess768:hidden=16");
    const std::unique_ptr<train::Learner> learner = fresh_learner(shape, 1, {kind, lambda, lambda});
    learner->write_tensor("layer0.weight", std::vector<float>(32));
    learner->write_tensor("layer0.bias", std::vector{static_cast<float>(predicted / shape.score_scale)});
    RandomBatch batch(shape, 1, 0);
    batch.tensors().scores[0] = score;
    batch.tensors().results[0] = result;
    return learner->validate(batch.view());
}

TEST(TunedLearner, ThePowerLossHasTheValuesThatNnuePytorchComputes) {
    EXPECT_NEAR(loss_of(LossKind::power, 100, 300, 1, 1), 0.00364572796, 2e-8);
    EXPECT_NEAR(loss_of(LossKind::power, -50, 0, 0, 0.7), 0.000176036109, 2e-9);
}

TEST(TunedLearner, TheOtherLossesHaveTheirTextbookValues) {
    EXPECT_NEAR(loss_of(LossKind::squared, 0, 123, 1, 0), 0.25, 1e-7);
    EXPECT_NEAR(loss_of(LossKind::cross_entropy, 0, 123, -1, 0), std::numbers::ln2, 1e-6);
    EXPECT_NEAR(loss_of(LossKind::cross_entropy, 200, 200, -1, 1), 0, 1e-6);
}

// Long enough for the backlog of the unused rows to fill and start again.
TEST(TunedLearner, AFusedStepEqualsGradientAndApplyToTheBit) {
    const Shape shape = parse_shape("sf12");
    for (const auto kind : {train::OptimiserKind::ranger, train::OptimiserKind::adamw}) {
        const auto fused = fresh_learner(shape, 2, {}, {.kind = kind, .weight_decay = 0.1});
        const auto unfused = fresh_learner(shape, 2, {}, {.kind = kind, .weight_decay = 0.1});
        for (uint64_t number = 1; number <= 55; ++number) {
            const RandomBatch batch(shape, 1000, number);
            const train::Step step = {number, 1e-3 / static_cast<double>(number)};
            EXPECT_EQ(fused->train(batch.view(), step), unfused->gradient(batch.view(), step));
            unfused->apply(step);
        }
        expect_same_state(*fused, *unfused);
    }
}

TEST(TunedLearner, ACopyOfItsTensorsContinuesIdenticallyWhateverCameBetween) {
    const Shape shape = parse_shape("sf15.1");
    const auto original = fresh_learner(shape, 5);
    const auto copy = make_tuned_learner({shape, {}, {}, 5});
    for (uint64_t step = 1; step <= 4; ++step) {
        original->train(RandomBatch(shape, 500, step).view(), {step, 1e-3});
    }
    for (const train::TensorInfo& tensor : original->tensors()) {
        copy->write_tensor(tensor.name, tensor_of(*original, tensor));
    }
    for (uint64_t step = 5; step <= 8; ++step) {
        copy->validate(RandomBatch(shape, 300 * step, 0).view());
        const RandomBatch batch(shape, 500, step);
        EXPECT_EQ(original->train(batch.view(), {step, 1e-3}), copy->train(batch.view(), {step, 1e-3}));
    }
    expect_same_state(*original, *copy);
}

TEST(TunedLearner, AStepAfterTheFirstAllocatesNothing) {
    for (const char* net : {"sf15.1", "chess768"}) {
        const Shape shape = parse_shape(net);
        const auto learner = fresh_learner(shape, 2);
        learner->train(RandomBatch(shape, 2000, 0).view(), {1, 1e-3});
        for (uint64_t step = 2; step <= 6; ++step) {
            const RandomBatch batch(shape, 2000, step);
            const size_t before = allocations;
            learner->train(batch.view(), {step, 1e-3});
            EXPECT_EQ(allocations, before) << net;
        }
    }
}

TEST(TunedLearner, AnImpossibleBatchIsRefused) {
    const Shape shape = parse_shape("sf12:factors=0");
    const auto learner = fresh_learner(shape, 2);
    const auto refusal = [&](const auto& damage, std::string_view message) {
        RandomBatch batch(shape, 100, 3);
        batch.tensors().pieces[40] = 5;
        std::ranges::fill(batch.tensors().features.subspan(80 * kMostPieces, 2 * kMostPieces), 700);
        damage(batch.tensors());
        return fails_with([&] { learner->train(batch.view(), {1, 1e-3}); }, message);
    };
    EXPECT_FALSE(refusal([](WritableSparseBatch /*batch*/) {}, ""));
    EXPECT_TRUE(refusal([](WritableSparseBatch batch) { batch.pieces[40] = 33; }, "position 40"));
    EXPECT_TRUE(refusal([](WritableSparseBatch batch) { batch.results[40] = 2; }, "position 40"));
    EXPECT_TRUE(
        refusal([](WritableSparseBatch batch) { batch.features[80 * kMostPieces] = 50000; }, "position 40"));
    EXPECT_TRUE(
        refusal([](WritableSparseBatch batch) { batch.features[80 * kMostPieces + 2] = 5; }, "position 40"));
}

TEST(TunedLearner, ALossThatIsNotFiniteMovesNoWeight) {
    const Shape shape = parse_shape("sf12");
    const auto learner = fresh_learner(shape, 2);
    learner->write_tensor("layer2.bias", std::vector{std::numeric_limits<float>::infinity()});
    const train::TensorInfo rows = learner->tensors().front();
    const std::vector<float> before = tensor_of(*learner, rows);
    EXPECT_FALSE(std::isfinite(learner->train(RandomBatch(shape, 64, 1).view(), {1, 1e-3})));
    EXPECT_TRUE(tensor_of(*learner, rows) == before);
}

}  // namespace
}  // namespace plyline::nnue
