#include "train/torch/device.h"

#include <ATen/Context.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "core/error.h"
#include "train/torch/threads.h"

namespace plyline::train {

std::string resolve_device(const std::string& name, size_t local_rank) {
    if (name != "auto" && !name.starts_with("cuda")) {
        return name;
    }
    const bool has_cuda = c10::impl::hasDeviceGuardImpl(c10::kCUDA);
    const int gpus = has_cuda ? c10::impl::getDeviceGuardImpl(c10::kCUDA)->deviceCount() : 0;
    if (name == "auto") {
        return gpus > 0 ? resolve_device(fmt::format("cuda:{}", gpus > 1 ? local_rank : 0)) : "cpu";
    }
    if (!has_cuda) {
        throw UsageError("--device: there is no device {}: this build's libtorch has no CUDA", name);
    }
    const c10::Device device(name);
    if (device.index() >= gpus) {
        throw UsageError("--device: there is no device {}: this machine shows {} GPUs", name, gpus);
    }
    return device.str();
}

std::string resolve_actor_device(const std::string& name, size_t games) {
    // Each process on a GPU holds a context of its own, and takes turns with the learner.
    constexpr size_t kLeastGamesForAGpu = 256;
    return resolve_device(name == "auto" && games < kLeastGamesForAGpu ? "cpu" : name);
}

void use_device(const std::string& device) {
    start_openmp();
    const c10::Device chosen(device);
    c10::impl::getDeviceGuardImpl(chosen.type())->setDevice(chosen);
    at::globalContext().setBenchmarkCuDNN(true);
    at::globalContext().setAllowTF32CuDNN(false);  // For products it is off already.
}

Precision resolve_precision(Precision asked, const std::string& device) {
    if (device == "cpu") {
        return asked == Precision::automatic ? Precision::float32 : asked;
    }
    // True from compute capability 8.0 on, for this thread's device.
    const bool has_bfloat16 = at::detail::getCUDAHooks().supportsBFloat16ConvolutionWithCuDNNv8();
    if (asked == Precision::automatic) {
        return has_bfloat16 ? Precision::bfloat16 : Precision::float16;
    }
    if (asked == Precision::bfloat16 && !has_bfloat16) {
        throw UsageError("--precision: {} has no bfloat16; use float16 or float32", device);
    }
    return asked;
}

}  // namespace plyline::train
