// One seat's weights, laid out for the forward pass.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "douzero/parameters.h"
#include "douzero/tuned/activations.h"

namespace plyline::douzero::tuned {

struct TunedSettings {
    kernels::Precision precision = kernels::Precision::float32;
    size_t threads = 1;

    std::string description() const;
};

class PackedNet {
public:
    PackedNet(doudizhu::Seat seat, kernels::Precision precision);

    // Different tensors may be set from different threads.
    void set_tensor(size_t tensor, std::span<const float> values);

    // The rows that the ones of a round, and of x, add up.
    kernels::MatrixView round_rows() const { return round_rows_.view(); }
    kernels::MatrixView input_rows() const { return input_rows_.view(); }

    // Of the first layer, only the rows for the LSTM's output.
    const kernels::PackedMatrix& kernel(size_t tensor) const { return kernels_[tensor]; }
    const float* bias(size_t tensor) const { return vectors_[tensor].data(); }

    // From one row of the last rectified layer.
    float value(const float* activations) const;

private:
    kernels::Precision precision_;
    PaddedMatrix round_rows_;
    PaddedMatrix input_rows_;
    std::array<kernels::PackedMatrix, kTensors> kernels_;
    std::array<std::vector<float>, kTensors> vectors_;
};

// Whether a tensor has kWidth columns, as all kernels but the last have.
constexpr bool is_wide_kernel(size_t tensor) {
    return tensor < kernel_of(0) ? tensor <= kRecurrentKernel
                                 : tensor % 2 == 0 && tensor < kernel_of(kLayers);
}

inline kernels::MatrixView as_wide_kernel(std::span<const float> values) {
    static_assert(kGates == kWidth);
    return kernels::view_of(values.data(), values.size() / kWidth, kWidth);
}

// The sum of the products of kWidth pairs.
float dot(const float* left, const float* right);

}  // namespace plyline::douzero::tuned
