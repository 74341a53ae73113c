// Times the host's share of an NNUE step on a GPU, which bounds the speed however fast the GPU is:
//
//     batch-stream --net NET --batches 200 FILE | build/tests/gpu-host-share NET
//
// The learner is the real one, and its device does nothing. So this counts checking a batch, packing it and
// preparing the launches, but not the CUDA calls themselves. It needs no GPU.
#include <cstdlib>
#include <ctime>
#include <vector>

#include <fmt/format.h>

#include "bench/results.h"
#include "core/error.h"
#include "nnue/gpu/gpu_learner.h"
#include "step_bench.h"
#include "train/learning.h"

namespace plyline {
namespace {

class IdleDevice final : public gpu::Device {
public:
    std::string name() const override { return "no GPU"; }

    void* allocate(gpu::Memory memory, size_t bytes) override {
        device_bytes += memory == gpu::Memory::device ? bytes : 0;
        return std::malloc(bytes);
    }

    void release(gpu::Memory /*memory*/, void* start) noexcept override { std::free(start); }

    void copy(gpu::Stream stream, void* /*to*/, const void* /*from*/, size_t bytes) override {
        uploaded_bytes = stream == gpu::Stream::copy ? bytes : uploaded_bytes;
    }

    void zero(void* /*start*/, size_t /*bytes*/) override {}
    gpu::Event make_event() override { return {}; }
    void record(gpu::Event /*event*/, gpu::Stream /*stream*/) override {}
    void hold_until(gpu::Stream /*stream*/, gpu::Event /*event*/) override {}
    void wait_for(gpu::Event /*event*/) override {}
    void finish() override {}

    size_t device_bytes = 0;
    size_t uploaded_bytes = 0;  // For the last batch.
};

double cpu_seconds() {
    return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

void time_host(const BenchedNet& net) {
    const auto device = std::make_shared<IdleDevice>();
    size_t launches = 0;
    const std::unique_ptr<train::Learner> learner =
        nnue::make_gpu_learner(nnue::parse_learner_settings(net.request(1), net.options), device,
                               [&](const nnue::on_gpu::Kernel& /*kernel*/) { ++launches; });
    learner->defer_reports();
    std::vector<double> speeds;
    net.for_each_batch([&](const stream::Batch& batch, const train::Step& step) {
        launches = 0;
        const double start = cpu_seconds();
        train_on(*learner, batch, step);
        speeds.push_back(static_cast<double>(batch.samples) / (cpu_seconds() - start));
    });
    if (speeds.empty()) {
        throw Error("the stream has no batch");
    }
    fmt::print(
        "{:.1f} million positions a second; a step has {} launches and uploads {:.1f} MB; {} MB on the GPU\n",
        bench::median_and_spread(speeds).first / 1e6, launches,
        static_cast<double>(device->uploaded_bytes) / 1e6, device->device_bytes / 1'000'000);
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::step_bench_main("gpu-host-share", argc, argv, plyline::time_host);
}
