#include "train/torch/loss_scale.h"

namespace plyline::train {

LossScale::LossScale(at::Tensor state) : state_(std::move(state)), last_used_(state_.new_ones({})) {
    restart();
}

void LossScale::restart() {
    state_.zero_().select(0, 0).fill_(kFirst);
}

at::Tensor LossScale::scaled(const at::Tensor& loss) {
    last_used_ = state_.select(0, 0).clamp(kLeast, kMost);
    return loss.mul(last_used_);
}

at::Tensor LossScale::adapt(const at::Tensor& norm) {
    const at::Tensor overflows = norm.isfinite().logical_not();
    const at::Tensor calm_steps = state_.select(0, 1).add_(1).masked_fill_(overflows, 0);
    const at::Tensor grows = calm_steps.ge(kStepsToDouble);
    calm_steps.masked_fill_(grows, 0);
    const at::Tensor factor = grows.to(at::kFloat).add_(1).masked_fill_(overflows, 0.5);
    state_.select(0, 0).copy_(last_used_.mul(factor).clamp_(kLeast, kMost));
    return overflows.logical_and(last_used_.gt(kLeast));
}

}  // namespace plyline::train
