// An NNUE's forward pass and loss in plain libtorch.
#pragma once

#include <span>

#include <ATen/core/Tensor.h>

#include "nnue/learner/learner_settings.h"

namespace plyline::nnue {

// `weights` are in the order of `parameters`, and on one device. Throws Error for an impossible batch.
at::Tensor reference_loss(const LearnerSettings& settings, std::span<const Parameter> parameters,
                          std::span<const at::Tensor> weights, const stream::Batch& batch,
                          const BatchLambda& lambda);

}  // namespace plyline::nnue
