// The LSTM over the recent moves of a block of decisions, with all that its backward pass needs.
#pragma once

#include <array>
#include <vector>

#include "douzero/observation.h"
#include "douzero/tuned/cell_kernels.h"
#include "douzero/tuned/packed_net.h"

namespace plyline::douzero::tuned {

// A seat's tensors, or their gradients.
using TensorSpans = std::array<std::span<float>, kTensors>;

class LstmPass {
public:
    LstmPass(size_t most_rows, kernels::Precision precision);

    void clear();
    void add(const doudizhu::View& view);

    // Returns the last output.
    Activations& forward(const PackedNet& net);

    // For the caller to fill before backward(): the gradient at that output.
    kernels::MatrixView output_gradient() const { return output_gradient_.top(rows()); }

    // Adds to the gradients of the LSTM's tensors.
    void backward(const kernels::PackedMatrix& transposed_recurrent, const TensorSpans& gradients,
                  Scratch& scratch);

private:
    struct Round {
        kernels::OnesMatrix inputs;
        Activations gates;
        PaddedMatrix memory;
        Activations output;
    };

    size_t rows() const { return rounds_.front().inputs.view().rows(); }
    CellStep cell_step(size_t round) const;

    std::vector<Round> rounds_;
    PaddedMatrix zeros_;
    PaddedMatrix output_gradient_;
    PaddedMatrix memory_gradient_;
};

}  // namespace plyline::douzero::tuned
