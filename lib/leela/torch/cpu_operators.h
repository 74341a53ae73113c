// The operators of token_operators.h on our own kernels, for float32 on the CPU. There libtorch's fused
// attention has no gradient for smolgen's bias, and its Mish takes three transcendental functions.
//
// Each returns an undefined tensor for a case that it leaves to libtorch.
#pragma once

#include <ATen/core/Tensor.h>

#include "leela/attention_shape.h"

namespace plyline::leela::on_cpu {

at::Tensor activated(const at::Tensor& sums, Activation activation);
at::Tensor activated_linear(const at::Tensor& input, const at::Tensor& weights, const at::Tensor& bias,
                            Activation activation);
at::Tensor attention(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                     const at::Tensor& bias, int64_t heads);

}  // namespace plyline::leela::on_cpu
