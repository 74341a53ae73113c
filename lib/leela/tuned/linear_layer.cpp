#include "leela/tuned/linear_layer.h"

#include <utility>

namespace plyline::leela {

LinearLayer::LinearLayer(const LaidTensor& weights, const LaidTensor& bias, Team& team)
    : team_(team), weights_(weights), bias_(bias) {
    for (size_t lane = 0; lane < team.threads(); ++lane) {
        lane_sums_.emplace_back(rows() + 1, outputs(), kernels::Precision::float32);
    }
}

void LinearLayer::prepare(bool is_training) {
    const kernels::MatrixView matrix = kernels::view_of(weights_.values, rows(), outputs());
    packed_.pack(matrix, kernels::Precision::float32);
    if (is_training) {
        transposed_.pack_transposed(matrix, kernels::Precision::float32);
    }
}

void LinearLayer::forward(const kernels::MatrixView& input, const kernels::MatrixView& output,
                          bool rectifies) const {
    kernels::multiply(input, packed_, output, {.bias = bias_.values, .rectifies = rectifies});
}

void LinearLayer::backward(Lane& lane, const kernels::MatrixView& input,
                           const kernels::MatrixView& output_gradient,
                           const kernels::MatrixView& input_gradient, bool is_input_rectified) {
    const kernels::Matrix& sums = lane_sums_[lane.index];
    lane.left.pack(input, kernels::Precision::float32);
    lane.right.pack(output_gradient, kernels::Precision::float32);
    kernels::multiply_transposed(lane.left, lane.right, sums.top(rows()), {.addend = sums.top(rows())});
    if (bias_.values) {
        kernels::add_column_sums(output_gradient, sums.view().floats(rows()));
    }
    kernels::multiply(output_gradient, transposed_, input_gradient,
                      {.mask = is_input_rectified ? input : kernels::MatrixView()});
}

void LinearLayer::collect() {
    constexpr size_t kRowsAtOnce = 64;
    team_.for_stretches(rows() + (bias_.values ? 1 : 0), kRowsAtOnce, [&](size_t first, size_t count) {
        for (size_t lane = 0; lane < team_.busy_lanes(); ++lane) {
            for (size_t row = first; row < first + count; ++row) {
                float* sums = lane_sums_[lane].view().floats(row);
                float* gradient = row < rows() ? weights_.gradient + row * outputs() : bias_.gradient;
                std::transform(sums, sums + outputs(), gradient, gradient, std::plus<>());
                std::fill_n(sums, outputs(), 0.0F);
            }
        }
    });
}

}  // namespace plyline::leela
