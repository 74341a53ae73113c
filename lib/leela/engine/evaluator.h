// A Leela net's forward pass on the CPU in float32, with batch norms folded and each layer one matrix
// product.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "kernels/matrix.h"
#include "leela/engine/float_net.h"
#include "leela/planes.h"
#include "leela/policy_map.h"

namespace plyline::leela {

// For the side to move.
struct Evaluation {
    std::array<float, kPolicySize> logits = {};  // By policy index, of illegal moves too.
    std::array<float, 3> wdl = {};               // Chances.
    float plies_left = 0;                        // 0 without that head.

    float value() const { return wdl[0] - wdl[2]; }
};

// The weights as the products take them, which evaluators on any number of threads can share.
struct PackedNet;
std::shared_ptr<const PackedNet> pack_net(const FloatNet& net);

class Evaluator {
public:
    explicit Evaluator(std::shared_ptr<const PackedNet> net);

    // A position's answer does not depend on the others in the batch.
    void evaluate(std::span<const InputPlanes> inputs, std::span<Evaluation> results);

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

    std::shared_ptr<const PackedNet> net_;
    // Boards have a row for each square and a column for each channel; vectors have a row for each position.
    kernels::Matrix trunk_;
    std::array<kernels::Matrix, 2> boards_;
    std::array<kernels::Matrix, 2> vectors_;
    std::vector<float> patches_;
    std::vector<float> gates_;
};

}  // namespace plyline::leela
