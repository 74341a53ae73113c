// Runs the NNUE kernels' bodies on the host, and watches what their learner asks of the device.
#include <algorithm>

#include "gpu/gpu_learner_cases.h"
#include "gpu/simulated_device.h"
#include "learner/flag_settings.h"
#include "learner/shared_gradient.h"
#include "learner/trajectories.h"
#include "nnue/gpu/gpu_learner.h"
#include "train/device_memory.h"
#include "train/learning.h"

namespace plyline::nnue {
namespace {

std::unique_ptr<train::Learner> simulated_learner(LearnerSettings settings,
                                                  const std::shared_ptr<gpu::SimulatedDevice>& device) {
    return make_gpu_learner(std::move(settings), device, [device](const on_gpu::Kernel& kernel) {
        device->enqueue(gpu::Stream::compute,
                        [kernel] { std::visit([](const auto& chosen) { gpu::launch(chosen); }, kernel); });
    });
}

constexpr GpuUnderTest kSimulatedGpu = {
    .is_present = [] { return true; },
    .make_learner =
        [](LearnerSettings settings) {
            return simulated_learner(std::move(settings), std::make_shared<gpu::SimulatedDevice>());
        }};

INSTANTIATE_TEST_SUITE_P(Simulated, GpuKernels,
                         testing::Combine(testing::Values(kSimulatedGpu), testing::ValuesIn(all_cases())),
                         label_of);
INSTANTIATE_TEST_SUITE_P(DISABLED_SimulatedAtFullSize, GpuKernels,
                         testing::Combine(testing::Values(kSimulatedGpu),
                                          testing::ValuesIn(full_size_cases())),
                         label_of);
INSTANTIATE_TEST_SUITE_P(Simulated, GpuBackEnd, testing::Values(std::tuple(kSimulatedGpu)));

TEST(SimulatedGpu, TheOptimisersFollowThoseOfOtherPrograms) {
    const auto device = std::make_shared<gpu::SimulatedDevice>();
    expect_outside_trajectories(
        [&](const LearnerSettings& settings) { return simulated_learner(settings, device); },
        [&] { device->finish(); });
}

TEST(SimulatedGpu, AStepDoesNotMakeTheHostWaitForTheDevice) {
    for (const std::string& flags : {std::string("optimizer=adamw"), todays_recipe}) {
        const LearnerSettings settings = settings_of("sf-small:hidden=32,factors=0", flags);
        const auto device = std::make_shared<gpu::SimulatedDevice>();
        const auto learner = simulated_learner(settings, device);
        learner->defer_reports();
        const size_t finishes = device->finishes();
        size_t first_step = 0;
        for (uint64_t step = 1; step <= 8; ++step) {
            train_on(*learner, RandomBatch(settings.shape, 40, step).view(), {step, 1e-3});
            first_step = step == 1 ? device->backlog(gpu::Stream::compute) : first_step;
        }
        EXPECT_EQ(device->finishes(), finishes);
        EXPECT_GT(device->backlog(gpu::Stream::compute), 2 * first_step);
        EXPECT_GT(learner->collect_report().loss_sum, 0);
        EXPECT_EQ(device->finishes(), finishes + 1);
    }
}

// As the ranks of a data-parallel run do, whose own gradients differ.
TEST(SimulatedGpu, EqualGradientMemoryGivesEqualWeights) {
    const LearnerSettings settings = settings_of("sf-small:hidden=32", "optimizer=rangerlite clip-norm=1e-3");
    const auto device = std::make_shared<gpu::SimulatedDevice>();
    const std::array learners = {simulated_learner(settings, device), simulated_learner(settings, device)};
    for (size_t rank = 0; rank < learners.size(); ++rank) {
        learners[rank]->initialise(1);
        learners[rank]->restart_optimiser();
        learners[rank]->gradient(RandomBatch(settings.shape, 50, rank).view(), {});
    }
    const std::vector<std::span<float>> first = shared_gradient(*learners[0]);
    const std::vector<std::span<float>> second = shared_gradient(*learners[1]);
    device->finish();
    for (size_t index = 0; index < first.size(); ++index) {
        std::ranges::copy(first[index], second[index].begin());
    }
    for (const auto& learner : learners) {
        learner->apply({1, 0.1});
    }
    for (const train::TensorInfo& tensor : learners[0]->tensors()) {
        EXPECT_TRUE(tensor_of(*learners[0], tensor) == tensor_of(*learners[1], tensor)) << tensor.name;
    }
}

// A rank's batch is part 0 of 2, and no other follows. The net has two tiles, and factors.
TEST(SimulatedGpu, TheRanksSharedGradientsAddUpToThatOfOneLearner) {
    const LearnerSettings settings = settings_of(
        "chess768:hidden=264,king-buckets=0/0/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1",
        "");
    const auto device = std::make_shared<gpu::SimulatedDevice>();
    const std::array learners = {simulated_learner(settings, device), simulated_learner(settings, device),
                                 simulated_learner(settings, device)};
    for (const auto& learner : learners) {
        learner->initialise(1);
        learner->restart_optimiser();
        learner->gradient(RandomBatch(settings.shape, 40, 9).view(), {});  // Its rows must not linger.
    }
    for (size_t rank = 0; rank < 2; ++rank) {
        const RandomBatch batch(settings.shape, 9, rank);
        learners[rank]->gradient(batch.view(), {.parts = 2});
        learners[2]->gradient(batch.view(), {.part = rank, .parts = 2});
    }
    const std::vector<std::span<float>> sums = shared_gradient(*learners[0]);
    const std::vector<std::span<float>> others = shared_gradient(*learners[1]);
    device->finish();
    for (size_t index = 0; index < sums.size(); ++index) {
        std::ranges::transform(sums[index], others[index], sums[index].begin(), std::plus());
    }
    ASSERT_TRUE(Parameters(settings.shape).index_of(Role::transformer_factor));
    for (const train::TensorInfo& tensor : Parameters(settings.shape).tensors()) {
        std::vector<float> shared(tensor.size());
        std::vector<float> expected(tensor.size());
        learners[0]->read_gradient(tensor.name, shared);
        learners[2]->read_gradient(tensor.name, expected);
        EXPECT_LT(distance(shared, expected), 1e-5 * distance(expected)) << tensor.name;
    }
}

TEST(SimulatedGpu, ABatchThatDoesNotFitNamesTheBatchSizeAndASmallerOneWorks) {
    const LearnerSettings settings = settings_of("chess768:hidden=64");
    const auto learner = simulated_learner(
        settings, std::make_shared<gpu::SimulatedDevice>(gpu::SimulatedDevice::Copies::late, 4 << 20));
    try {
        train_on(*learner, RandomBatch(settings.shape, 4000, 1).view(), {1, 1e-3});
        ADD_FAILURE() << "it fitted";
    } catch (const train::DeviceOutOfMemory& error) {
        EXPECT_TRUE(std::string_view(error.what()).find("--batch-size") != std::string_view::npos);
    }
    EXPECT_GT(train_on(*learner, RandomBatch(settings.shape, 100, 1).view(), {1, 1e-3}), 0);
}

}  // namespace
}  // namespace plyline::nnue
