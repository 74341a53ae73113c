// The forward and backward pass of one thread over a block of frames.
#pragma once

#include "douzero/frame.h"
#include "douzero/tuned/lstm_pass.h"

namespace plyline::douzero::tuned {

// By their places among the tensors. Of the first layer, only the part for the LSTM's output.
using TransposedKernels = std::array<kernels::PackedMatrix, kTensors>;

class TrainingPass {
public:
    static constexpr size_t kMostFrames = 400;

    explicit TrainingPass(kernels::Precision precision);

    // Returns the sum of the squared errors.
    double forward(const PackedNet& net, std::span<const Frame> frames);

    // Adds the gradient of that sum, times `weight`.
    void backward(const TransposedKernels& transposed, std::span<const float> output_kernel, float weight,
                  const TensorSpans& gradients);

private:
    void backward_from_output(std::span<const float> kernel, float weight, const TensorSpans& gradients);

    LstmPass lstm_;
    Activations* lstm_output_ = nullptr;
    kernels::OnesMatrix inputs_;
    std::vector<Activations> layers_;
    std::vector<float> errors_;
    std::array<Activations, 2> deltas_;  // The gradient at a layer's sums, by its number's parity.
    Scratch scratch_;
};

}  // namespace plyline::douzero::tuned
