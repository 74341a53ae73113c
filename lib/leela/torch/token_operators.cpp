#include "leela/torch/token_operators.h"

#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/mish.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/selu.h>
#include <ATen/ops/silu.h>

#include "leela/torch/cpu_operators.h"
#include "leela/tuned/token_kernels.h"

namespace plyline::leela {

using at::Tensor;

Tensor activated(const Tensor& sums, Activation activation) {
    if (Tensor result = on_cpu::activated(sums, activation); result.defined()) {
        return result;
    }
    switch (activation) {
        case Activation::mish:
            return at::mish(sums);
        case Activation::relu:
            return sums.is_view() ? sums.relu() : sums.relu_();
        case Activation::tanh:
            return sums.tanh();
        case Activation::sigmoid:
            return sums.sigmoid();
        case Activation::selu:
            return at::selu(sums);
        case Activation::swish:
            return at::silu(sums);
        case Activation::squared_relu:
            return sums.relu().square();
        case Activation::none:
            break;
    }
    return sums;
}

Tensor activated_linear(const Tensor& input, const Tensor& weights, const Tensor& bias,
                        Activation activation) {
    if (Tensor result = on_cpu::activated_linear(input, weights, bias, activation); result.defined()) {
        return has_kernel(activation) ? result : activated(result, activation);
    }
    return activated(at::linear(input, weights, bias), activation);
}

Tensor attention(const Tensor& queries, const Tensor& keys, const Tensor& values, const Tensor& bias,
                 int64_t heads) {
    if (Tensor result = on_cpu::attention(queries, keys, values, bias, heads); result.defined()) {
        return result;
    }
    const auto by_head = [&](const Tensor& tokens) {
        return tokens.unflatten(2, {heads, -1}).transpose(1, 2);
    };
    return at::scaled_dot_product_attention(by_head(queries), by_head(keys), by_head(values),
                                            bias.defined() ? std::optional(bias) : std::nullopt)
        .transpose(1, 2)
        .flatten(2);
}

Tensor normalised_sum(const Tensor& input, const Tensor& branch, const ResidualNorm& norm) {
    if (Tensor result = on_cpu::normalised_sum(input, branch, norm); result.defined()) {
        return result;
    }
    return at::layer_norm(input.add(branch, norm.alpha), {input.size(-1)}, norm.scale, norm.shift,
                          norm.epsilon);
}

}  // namespace plyline::leela
