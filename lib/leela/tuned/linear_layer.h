// A linear layer of the tuned back end, which each lane applies to its own rows.
#pragma once

#include <vector>

#include "leela/tuned/flat_weights.h"
#include "leela/tuned/team.h"

namespace plyline::leela {

class LinearLayer {
public:
    // `bias` may be absent.
    LinearLayer(const LaidTensor& weights, const LaidTensor& bias, Team& team);
    LinearLayer(const Layer& layer, FlatWeights& weights, Team& team)
        : LinearLayer(weights.find(layer, Role::matrix), weights.find(layer, Role::bias), team) {}

    size_t outputs() const { return weights_.outputs; }

    // Takes up the weights as they are now.
    void prepare(bool is_training);

    void forward(const kernels::MatrixView& input, const kernels::MatrixView& output, bool rectifies) const;

    // If the input came from a ReLU, its gradient passes back through that.
    void backward(Lane& lane, const kernels::MatrixView& input, const kernels::MatrixView& output_gradient,
                  const kernels::MatrixView& input_gradient, bool is_input_rectified);

    // Adds what the lanes have summed to the gradient.
    void collect();

private:
    size_t rows() const { return weights_.taps * weights_.inputs; }

    Team& team_;
    LaidTensor weights_;
    LaidTensor bias_;
    kernels::PackedMatrix packed_;
    kernels::PackedMatrix transposed_;
    std::vector<kernels::Matrix> lane_sums_;  // The weights' rows, and then the bias.
};

}  // namespace plyline::leela
