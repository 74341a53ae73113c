// The operators in which a transformer spends its time.
#pragma once

#include <ATen/core/Tensor.h>

#include "leela/attention_shape.h"

namespace plyline::leela {

// It may overwrite `sums`.
at::Tensor activated(const at::Tensor& sums, Activation activation);

// Over the last index. The weights are [output][input], and the bias may be undefined.
at::Tensor activated_linear(const at::Tensor& input, const at::Tensor& weights, const at::Tensor& bias,
                            Activation activation);

// The three and the result are [sample][square][head][channel], the last two as one index. The bias is added
// to the logits, [sample][head][asking square][square], and may be undefined.
at::Tensor attention(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                     const at::Tensor& bias, int64_t heads);

struct ResidualNorm {
    const at::Tensor& scale;
    const at::Tensor& shift;
    double epsilon = 0;
    double alpha = 1;
};

// The layer norm of input + alpha branch, over the last index.
at::Tensor normalised_sum(const at::Tensor& input, const at::Tensor& branch, const ResidualNorm& norm);

}  // namespace plyline::leela
