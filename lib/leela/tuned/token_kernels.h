// The element-wise passes of a transformer on the CPU in float32, each with its derivative.
#pragma once

#include <span>

#include "leela/attention_shape.h"

namespace plyline::leela {

// One head's logits for one board: a row for each square that asks.
inline constexpr size_t kAttentionSide = 64;
inline constexpr size_t kAttentionLogits = kAttentionSide * kAttentionSide;

constexpr bool has_kernel(Activation activation) {
    return activation == Activation::mish || activation == Activation::swish ||
           activation == Activation::squared_relu;
}

// What the rows of one layer norm share. The width is a multiple of 32.
struct NormRow {
    size_t width = 0;
    float alpha = 1;
    float epsilon = 0;
    const float* scale = nullptr;
    const float* shift = nullptr;
};

struct TokenKernels {
    // For one that has_kernel(). `derivatives` may be null, and `values` may be `sums`.
    void (*activate)(Activation activation, std::span<const float> sums, float* values, float* derivatives);
    // Each row becomes softmax(scale * row + bias). `bias` may be null.
    void (*softmax)(float* logits, float scale, const float* bias);
    // Takes the gradient at the chances back to the bias, which may be null, and in place to the rows.
    void (*softmax_gradient)(const float* chances, float scale, float* gradient, float* bias_gradient);
    // Normalises input + alpha branch, and then scales and shifts that. Returns the gain, 1 over the
    // deviation.
    float (*norm)(const NormRow& row, const float* input, const float* branch, float* normalised,
                  float* result);
    // It adds the gradients at the scale and then those at the shift to `sums`.
    void (*norm_gradient)(const NormRow& row, const float* gradient, const float* normalised, float gain,
                          float* at_input, float* at_branch, float* sums);
};

const TokenKernels& token_kernels();

}  // namespace plyline::leela
