// The operators of token_operators.h on our own kernels, for the CPU. There libtorch's fused
// attention has no gradient for smolgen's bias, and its Mish takes three transcendental functions.
//
// Each returns an undefined tensor for a case that it leaves to libtorch.
#pragma once

#include "leela/torch/token_operators.h"

namespace plyline::leela::on_cpu {

at::Tensor activated(const at::Tensor& sums, Activation activation);

// A linear layer's weights for inference, packed once where that is possible. Only activated_linear() can use
// them.
at::Tensor packed(const at::Tensor& weights);

// It applies only an activation that has_kernel().
at::Tensor activated_linear(const at::Tensor& input, const at::Tensor& weights, const at::Tensor& bias,
                            Activation activation);

at::Tensor attention(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                     const at::Tensor& bias, int64_t heads);
at::Tensor normalised_sum(const at::Tensor& input, const at::Tensor& branch, const ResidualNorm& norm);

}  // namespace plyline::leela::on_cpu
