// A ResNet's forward pass for a few positions in float32, by one thread or by a team that shares each layer.
//
// A 3x3 convolution has two stages. Its 36 products each stream one matrix of weights from memory past the
// tiles of all the positions. Then each position's board is finished in L1, and made the next one's input.
#pragma once

#include <span>
#include <vector>

#include "core/thread_pool.h"
#include "leela/engine/inference.h"
#include "leela/engine/packed_resnet.h"
#include "leela/tuned/winograd_points.h"

namespace plyline::leela {

class ResNetPass {
public:
    // Enough to pay for fetching the weights, and a whole number of the products' tiles.
    static constexpr size_t kMostPositions = 12;

    // The net must outlive this.
    ResNetPass(const PackedResNet& net, size_t threads);

    ThreadPool& pool() { return pool_; }

    // At most kMostPositions.
    void run(std::span<const InputPlanes> inputs, std::span<Evaluation> results);

private:
    // A thread's own. A board has a row for each square and a column for each channel.
    struct Room {
        PageBuffer<float> board;
        PageBuffer<float> means;
        PageBuffer<float> squeezed;
        PageBuffer<float> excited;
    };

    template <typename Work>
    void share(size_t tasks, const Work& work);
    template <typename Finish>
    void convolve(const PackedLayer& layer, const Finish& finish);
    void convolve_and_rectify(const PackedLayer& layer, bool starts_trunk);
    void apply_block(const PackedBlock& block);
    Blend excite(const PackedBlock& block, Room& room) const;
    kernels::MatrixView apply_head(const PackedHead& head);
    float* trunk_of(size_t position) { return &trunk_[position * kSquares * channels_]; }

    const PackedResNet& net_;
    size_t channels_;  // Of the trunk, padded.
    size_t positions_ = 0;
    ThreadPool pool_;
    std::vector<Room> rooms_;
    std::vector<float> ones_;
    PageBuffer<float> trunk_;
    WinogradPoints inputs_;
    WinogradPoints outputs_;
    // With a row for each position.
    PageBuffer<float> vectors_;
    PageBuffer<float> hidden_;
};

}  // namespace plyline::leela
