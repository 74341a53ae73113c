// A Leela net's forward pass on the CPU in float32, with batch norms folded and each layer one matrix
// product.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "kernels/matrix.h"
#include "leela/engine/inference.h"

namespace plyline::leela {

// The weights as the products take them, which evaluators on any number of threads can share.
struct PackedNet;
std::shared_ptr<const PackedNet> pack_net(const FloatNet& net);

class Evaluator final : public Inference {
public:
    Evaluator(const FloatNet& net, size_t threads);

    // A position's answer does not depend on the others in the batch.
    void evaluate(std::span<const InputPlanes> inputs, std::span<Evaluation> results) override;
    size_t best_batch_size() const override;

    struct PackedLayer;
    struct PackedBlock;
    struct PackedHead;

private:
    void evaluate_group(std::span<const InputPlanes> inputs, std::span<Evaluation> results);
    kernels::MatrixView expand(std::span<const InputPlanes> inputs);
    kernels::MatrixView apply(const PackedLayer& layer, const kernels::MatrixView& in,
                              const kernels::Matrix& room, bool rectifies,
                              const kernels::MatrixView& addend = {});
    void apply_block(const PackedBlock& block, const kernels::MatrixView& trunk);
    kernels::MatrixView apply_head(const PackedHead& head, const kernels::MatrixView& trunk);

    std::mutex turn_;
    std::shared_ptr<const PackedNet> net_;
    // Boards have a row for each square and a column for each channel; vectors have a row for each position.
    kernels::Matrix trunk_;
    std::array<kernels::Matrix, 2> boards_;
    std::array<kernels::Matrix, 2> vectors_;
    std::vector<float> patches_;
    std::vector<float> gates_;
};

}  // namespace plyline::leela
