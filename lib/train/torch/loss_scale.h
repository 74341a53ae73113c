// The factor on the loss that keeps float16's small gradients from vanishing. It lives on the device and
// adapts there, so the host never learns whether a step overflowed.
#pragma once

#include <ATen/core/Tensor.h>

namespace plyline::train {

class LossScale {
public:
    static constexpr double kFirst = 0x1p16;
    static constexpr double kLeast = 1;
    static constexpr double kMost = 0x1p24;
    static constexpr double kStepsToDouble = 2000;

    // The state is the scale, and the steps since it changed.
    static constexpr size_t kStateSize = 2;

    explicit LossScale(at::Tensor state);

    void restart();

    at::Tensor scaled(const at::Tensor& loss);

    // For a gradient of the last loss that was scaled.
    at::Tensor unscaled(const at::Tensor& gradient) const { return gradient.div(last_used_); }

    // Halves the scale if the gradient's norm is not finite, and doubles it after kStepsToDouble steps
    // without that. Returns whether to skip the step. At kLeast none is skipped: the run has diverged, and
    // must say so.
    at::Tensor adapt(const at::Tensor& norm);

private:
    at::Tensor state_;
    at::Tensor last_used_;
};

}  // namespace plyline::train
