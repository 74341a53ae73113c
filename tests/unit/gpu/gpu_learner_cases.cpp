#include "gpu/gpu_learner_cases.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "learner/flag_settings.h"
#include "nnue/tuned/tuned_learner.h"
#include "support/test_files.h"
#include "train/learning.h"

namespace plyline::nnue {
namespace {

const std::string small_net =
    "chess768:hidden=20,pawn-pairs=1,output-buckets=4,layers=8,king-buckets="
    "0/0/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1";

std::unique_ptr<train::Learner> started(std::unique_ptr<train::Learner> learner) {
    learner->initialise(1);
    learner->restart_optimiser();
    return learner;
}

void copy_tensors(const train::Learner& from, train::Learner& to) {
    ASSERT_EQ(from.tensors(), to.tensors());
    for (const train::TensorInfo& tensor : from.tensors()) {
        const std::vector<float> values = tensor_of(from, tensor);
        to.write_tensor(tensor.name, values);
        EXPECT_TRUE(tensor_of(to, tensor) == values) << tensor.name;
    }
}

TEST_P(GpuKernels, FollowTheReferenceInLossGradientsAndWeights) {
    const ReferenceRun reference(std::get<Case>(GetParam()));
    reference.expect_alike(*make_learner(reference.settings()));
}

// The batches grow and shrink, so the device's memory is replaced while work is queued.
TEST_P(GpuBackEnd, DeferredLossesAddUpToThoseThatAreWaitedFor) {
    const LearnerSettings settings = settings_of(small_net, "clip-norm=0.01");
    const auto waiting = started(make_learner(settings));
    const auto deferring = started(make_learner(settings));
    ASSERT_TRUE(deferring->defer_reports());
    double expected = 0;
    for (uint64_t number = 1; number <= 12; ++number) {
        for (size_t part = 0; part < 2; ++part) {
            const RandomBatch batch(settings.shape, number == 5 ? 300 : 1 + 7 * (12 - number),
                                    2 * number + part);
            const train::Step step = {.optimiser_step = number, .part = part, .parts = 2};
            expected += waiting->gradient(batch.view(), step) / 2;
            EXPECT_EQ(deferring->gradient(batch.view(), step), 0);
        }
        waiting->apply({number, 1e-4});
        deferring->apply({number, 1e-4});
    }
    const RandomBatch held_out(settings.shape, 50, 0);
    EXPECT_NEAR(deferring->validate(held_out.view()), waiting->validate(held_out.view()), 1e-5);
    const train::LateReport report = deferring->collect_report();
    EXPECT_EQ(report.batches, 24U);
    EXPECT_NEAR(report.loss_sum, expected, 1e-4 * expected);
    EXPECT_EQ(deferring->collect_report().loss_sum, 0);
}

TEST_P(GpuBackEnd, ARunMovesToTheGpuAndBackAndEndsAsOneThatStayedOnTheCpu) {
    for (const char* flags : {"optimizer=ranger", "optimizer=rangerlite weight-decay=1e-4"}) {
        const LearnerSettings settings = settings_of(small_net, flags, 1);
        const auto stayed = started(make_tuned_learner(settings));
        const train::TensorInfo rows = stayed->tensors().front();
        const std::vector<float> start = tensor_of(*stayed, rows);
        auto moved = started(make_tuned_learner(settings));
        for (uint64_t step = 1; step <= 20; ++step) {
            if (step == 4 || step == 14) {
                auto next = step == 4 ? make_learner(settings) : make_tuned_learner(settings);
                copy_tensors(*moved, *next);
                moved = std::move(next);
            }
            const RandomBatch batch(settings.shape, 100, step);
            const double expected = train_on(*stayed, batch.view(), {step, 1e-4});
            EXPECT_NEAR(train_on(*moved, batch.view(), {step, 1e-4}), expected, 1e-3 * expected) << flags;
        }
        const std::vector<float> end = tensor_of(*stayed, rows);
        EXPECT_LT(distance(tensor_of(*moved, rows), end), 3e-2 * distance(start, end)) << flags;
    }
}

TEST_P(GpuBackEnd, TheThreadsThatPackABatchDoNotChangeItsLoss) {
    const RandomBatch batch(settings_of(small_net).shape, 2100, 1);
    const double expected = started(make_tuned_learner(settings_of(small_net)))->validate(batch.view());
    for (const size_t threads : {1, 4}) {
        EXPECT_NEAR(started(make_learner(settings_of(small_net, "", threads)))->validate(batch.view()),
                    expected, 1e-5 * expected);
    }
}

TEST_P(GpuBackEnd, AnImpossibleBatchIsRefusedAtOnceAndChangesNothing) {
    const LearnerSettings settings = settings_of(small_net);
    const auto learner = started(make_learner(settings));
    learner->defer_reports();
    const RandomBatch sound(settings.shape, 100, 3);
    const double untrained = learner->validate(sound.view());
    const auto is_refused = [&](const auto& damage) {
        RandomBatch batch = sound;
        damage(batch.tensors());
        return fails_with([&] { train_on(*learner, batch.view(), {1, 1e-3}); }, "sample 41 of");
    };
    EXPECT_TRUE(is_refused([](WritableSparseBatch batch) { batch.pieces[40] = 33; }));
    EXPECT_TRUE(is_refused([](WritableSparseBatch batch) { batch.results[40] = 2; }));
    EXPECT_TRUE(
        is_refused([](WritableSparseBatch batch) { batch.features[81 * kMostPieces + 1] = 2 * 768; }));
    EXPECT_TRUE(
        is_refused([](WritableSparseBatch batch) { write_relations(batch, 80, std::vector{7U, 4560U}); }));
    EXPECT_NEAR(learner->validate(sound.view()), untrained, 1e-9);
    EXPECT_EQ(learner->collect_report().batches, 0U);
}

TEST_P(GpuBackEnd, AnInfiniteOutputShowsInTheLossAtOnceOrLate) {
    const LearnerSettings settings = settings_of("chess768:hidden=16");
    const auto learner = started(make_learner(settings));
    learner->write_tensor("layer0.bias", std::vector{std::numeric_limits<float>::infinity()});
    const train::TensorInfo rows = learner->tensors().front();
    const std::vector<float> before = tensor_of(*learner, rows);
    const RandomBatch batch(settings.shape, 64, 1);
    EXPECT_FALSE(std::isfinite(train_on(*learner, batch.view(), {1, 1e-3})));
    EXPECT_TRUE(tensor_of(*learner, rows) == before);
    learner->defer_reports();
    train_on(*learner, batch.view(), {1, 1e-3});
    train_on(*learner, batch.view(), {2, 1e-3});
    EXPECT_FALSE(std::isfinite(learner->collect_report().loss_sum));
}

}  // namespace

std::string label_of(const testing::TestParamInfo<GpuAndCase>& tested) {
    return std::get<Case>(tested.param).label;
}

std::vector<Case> full_size_cases() {
    const std::string sixteen_buckets =
        "king-buckets=0/1/2/3/4/5/6/7/8/8/9/9/10/10/11/11/12/12/13/13/12/12/13/13/14/14/15/15/14/14/15/15";
    return {{"chess768", "chess768:hidden=1024,output-buckets=8," + sixteen_buckets,
             "loss=squared optimizer=adamw weight-decay=0.01 bias-correction=false", 1},
            {"sf15", "sf15.1", "epsilon=1e-7", 1}};
}

}  // namespace plyline::nnue
