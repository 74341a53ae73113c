// A batch's way through the kernels, forward and back, and the memory that it needs for that.
#pragma once

#include "gpu/uploader.h"
#include "nnue/gpu/batch_packer.h"
#include "nnue/gpu/device_net.h"

namespace plyline::nnue::on_gpu {

class Passes {
public:
    // All the arguments must outlive it.
    Passes(const LearnerSettings& settings, DeviceNet& net, gpu::Device& device, const Launcher& launch);

    // Queues the work that adds the batch's mean loss, divided by the step's parts, to `loss_sum` on the
    // device, and its gradient to the net's. `step` is null for a validation. Nothing points into the batch
    // afterwards. Throws Error, with nothing queued, for a batch that the encoding does not allow.
    void run(const stream::Batch& batch, const train::Step* step, double* loss_sum);

private:
    uint32_t partial_count() const { return 2 * warps_for(net_.layout().columns, kTileColumns); }
    void reserve(size_t positions);
    void backward_rows(const Inputs& inputs) const;

    template <typename Cell>
    void run_kernels(const Head& head, const train::Step* step);

    const LearnerSettings& settings_;
    DeviceNet& net_;
    gpu::Device& device_;
    const Launcher& launch_;
    BatchPacker packer_;
    gpu::Uploader uploader_;
    HeadProgram program_;
    std::vector<HeadStep> steps_;
    gpu::Buffer<HeadStep> sent_steps_;

    gpu::Buffer<std::byte> sums_;
    gpu::Buffer<gpu::Bfloat16> sum_deltas_;
    gpu::Buffer<float> partial_outputs_;
    gpu::Buffer<float> lines_;
    gpu::Buffer<uint32_t> counters_;
    gpu::Buffer<uint32_t> ranks_;
    gpu::Buffer<uint32_t> users_;
    gpu::Buffer<Stretch> stretches_;
};

}  // namespace plyline::nnue::on_gpu
