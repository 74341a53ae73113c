// A Leela net, an SE-ResNet or a transformer, described as data. The defaults are minimal_lczero's net.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "leela/attention_shape.h"

namespace plyline::leela {

inline constexpr std::string_view kNetName = "leela";

// Each square is cut down to so many channels; then come a hidden linear layer and the outputs.
struct HeadShape {
    size_t channels = 0;
    size_t hidden = 0;

    bool operator==(const HeadShape&) const = default;
};

struct Shape {
    size_t filters = 128;
    size_t blocks = 10;
    size_t se_channels = 16;  // 0 for blocks without squeeze-and-excitation.
    bool has_se_bias = false;

    // Without batch norms every convolution has a bias, as in a file whose norms were folded.
    bool has_norm = true;
    // After a block's second convolution too, which otherwise has neither norm nor bias. Needs has_norm.
    bool has_second_norm = false;

    HeadShape value = {.channels = 32, .hidden = 128};
    HeadShape moves_left = {.channels = 8, .hidden = 128};  // Both 0 for a net without that head.

    uint32_t input_format = 1;  // lc0's number: 1 to 5, 132 or 133.

    Activation activation = Activation::relu;  // Or Mish.
    // With this, the fields of the residual tower mean nothing, and there is an attention policy.
    std::optional<TransformerShape> transformer;
    std::optional<AttentionPolicyShape> attention_policy;  // In place of the convolutional one.
    std::vector<ValueHeadShape> value_heads = {{"winner"}};

    bool has_moves_left() const { return moves_left.channels > 0; }
    bool has_short_term_head() const;
    // The hand-written CPU kernels know only these. Every other net runs on libtorch.
    bool is_relu_resnet() const { return !attention_policy && activation == Activation::relu; }

    // The one spelling: "leela:filters=128,blocks=10,se-ratio=8", and then whatever else is not the default.
    std::string name() const;

    bool operator==(const Shape&) const = default;
};

// "leela", "leela:filters=64,blocks=6", "leela:shape=bt4". Throws UsageError, also for a size out of bounds.
Shape parse_shape(std::string_view net);

}  // namespace plyline::leela
