#include <ATen/ops/empty.h>
#include <ATen/ops/ones.h>

#include "core/error.h"
#include "devices/device_rig.h"
#include "support/test_files.h"
#include "train/back_end.h"
#include "train/device_memory.h"
#include "train/failure.h"

namespace plyline::train {
namespace {

// While one lives, libtorch counts this many CUDA devices.
class PretendedGpus {
public:
    explicit PretendedGpus(c10::DeviceIndex count)
        : driver_(c10::kCUDA, count), real_(slot().exchange(&driver_)) {}
    PretendedGpus(const PretendedGpus&) = delete;
    PretendedGpus& operator=(const PretendedGpus&) = delete;
    ~PretendedGpus() { slot() = real_; }

    std::string current() const { return driver_.getDevice().str(); }

private:
    static std::atomic<const c10::impl::DeviceGuardImplInterface*>& slot() {
        return c10::impl::device_guard_impl_registry[static_cast<size_t>(c10::kCUDA)];
    }

    SimulatedDriver driver_;
    const c10::impl::DeviceGuardImplInterface* real_;
};

std::string failure_of(const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception& error) {
        return describe_failure(error);
    }
    return "nothing was thrown";
}

TEST(DeviceChoice, AutoTakesAGpuExceptForASmallActorAndTheThreadMovesToTheOneNamed) {
    const PretendedGpus gpus(2);
    EXPECT_EQ(resolve_device("auto"), "cuda:0");
    EXPECT_EQ(resolve_actor_device("auto", 255), "cpu");
    EXPECT_EQ(resolve_actor_device("auto", 256), "cuda:0");
    EXPECT_EQ(resolve_actor_device("cuda:1", 1), "cuda:1");
    EXPECT_TRUE(fails_with([] { resolve_device("cuda:2"); }, "no device cuda:2: this machine shows 2 GPUs"));
    use_device(resolve_device("cuda:1"));
    EXPECT_EQ(gpus.current(), "cuda:1");
}

TEST(DeviceChoice, WithoutAGpuAutoIsTheCpu) {
    const PretendedGpus gpus(0);
    EXPECT_EQ(resolve_device("auto"), "cpu");
    EXPECT_EQ(resolve_actor_device("auto", 4096), "cpu");
    EXPECT_THROW(resolve_device("cuda:0"), UsageError);
}

TEST(BackEndChoice, APrecisionThatTheTunedOneLacksTakesTheReferenceUnlessTunedWasAskedFor) {
    const auto choose = [](const std::string& flags, TunedKernels offered) {
        return choose_back_end(options_from(flags), "cpu", offered);
    };
    EXPECT_TRUE(choose("precision=bfloat16", {.has_bfloat16 = true}).is_tuned);
    EXPECT_FALSE(choose("precision=bfloat16", {}).is_tuned);
    EXPECT_EQ(choose("precision=float16", {}).precision, Precision::float16);
    EXPECT_TRUE(fails_with([&] { choose("precision=float16 backend=tuned", {}); }, "has no float16"));
}

TEST(BackEndChoice, OnAGpuTheTunedOneIsTheDefaultOnlyIfItHasKernelsForThat) {
    EXPECT_TRUE(choose_back_end({}, real_gpu, {.has_cuda = true}).is_tuned);
    EXPECT_FALSE(choose_back_end(options_from("backend=reference"), real_gpu, {.has_cuda = true}).is_tuned);
    EXPECT_FALSE(choose_back_end({}, real_gpu, {}).is_tuned);
    EXPECT_TRUE(
        choose_back_end(options_from("precision=float16"), "cpu", {.ignores_precision = true}).is_tuned);
}

TEST(BackEndChoice, AnActorIgnoresTheFlagsThatSuitOnlyItsLearnersDevice) {
    Options of_gpu_learner;
    of_gpu_learner.set_default("precision", "float16");
    const BackEnd on_cpu = choose_actor_back_end(of_gpu_learner, "cpu", {});
    EXPECT_TRUE(on_cpu.is_tuned);
    EXPECT_EQ(on_cpu.precision, Precision::automatic);
    EXPECT_EQ(choose_actor_back_end(of_gpu_learner, real_gpu, {}).precision, Precision::float16);

    Options of_cpu_learner;
    of_cpu_learner.set_default("backend", "tuned");
    EXPECT_FALSE(choose_actor_back_end(of_cpu_learner, real_gpu, {}).is_tuned);
    EXPECT_THROW(choose_actor_back_end(options_from("backend=tuned"), real_gpu, {}), UsageError);
}

TEST(LibtorchFailure, IsOneLineAndALackOfDeviceMemoryNamesTheBatchSize) {
    for (const char* words :
         {"CUDA out of memory. Tried to allocate 2.00 GiB.", "CUDA error: out of memory\nAdvice",
          "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"}) {
        EXPECT_EQ(failure_of([&] { TORCH_CHECK_WITH(OutOfMemoryError, false, words); }),
                  DeviceOutOfMemory().what());
    }
    EXPECT_EQ(failure_of([] { at::empty({int64_t{1} << 58}); }), "out of memory");
    EXPECT_EQ(failure_of([] { at::ones({2, 3}).mm(at::ones({2, 3})); }),
              "mat1 and mat2 shapes cannot be multiplied (2x3 and 2x3)");
    EXPECT_EQ(failure_of([] { throw Error("CUDA out of memory.bin: cannot open"); }),
              "CUDA out of memory.bin: cannot open");
}

TEST(CudaFailure, TooLargeATensorNamesTheBatchSize) {
    SKIP_IF_ABSENT(real_gpu);
    EXPECT_EQ(failure_of([] { at::empty({int64_t{1} << 40}, at::Device(real_gpu)); }),
              DeviceOutOfMemory().what());
}

TEST(SimulatedGpu, NoticesWaitsAndTensorsOfTheHost) {
    const at::Tensor ones = at::ones({3}, at::Device(simulated_gpu));
    EXPECT_FALSE(waits_for(simulated_gpu, [&] { ones.add(2).sum(); }));
    EXPECT_TRUE(waits_for(simulated_gpu, [&] { EXPECT_EQ(ones.add(2).sum().item<float>(), 9); }));
    EXPECT_TRUE(waits_for(simulated_gpu, [&] { ones.masked_select(ones.gt(0)); }));
    EXPECT_TRUE(waits_for(simulated_gpu, [&] { ones.copy_(at::ones({3})); }));
    EXPECT_THROW(ones.index_select(0, at::ones({1}, at::kLong)), c10::Error);
}

}  // namespace
}  // namespace plyline::train
