// The parts of a shape that attention brings: a transformer as the body, the attention policy, several heads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plyline::leela {

// By lc0's numbers.
enum class Activation : uint8_t { mish = 1, relu, none, tanh, sigmoid, selu, swish, squared_relu };

// A stack of equal encoder layers.
struct EncoderShape {
    size_t layers = 0;
    size_t heads = 0;
    size_t qkv = 0;  // The width of the queries, keys and values of all heads together.
    size_t ffn = 0;

    bool operator==(const EncoderShape&) const = default;
};

// Smolgen makes a bias for the attention's logits from the whole board.
struct SmolgenShape {
    size_t channels = 0;  // To which each square is compressed.
    size_t hidden = 0;
    size_t generator = 0;  // The numbers from which one head's 64 x 64 biases are made.
    Activation activation = Activation::swish;

    bool operator==(const SmolgenShape&) const = default;
};

struct TransformerShape {
    size_t width = 0;
    EncoderShape encoder;
    std::optional<SmolgenShape> smolgen;
    // The dense embedding learns so many numbers for each square. 0 for the fixed map of moves instead.
    size_t position_code = 0;
    size_t embedding_ffn = 0;  // Of the dense embedding.
    bool has_gates = true;
    Activation ffn_activation = Activation::mish;

    bool has_dense_embedding() const { return position_code > 0; }
    bool operator==(const TransformerShape&) const = default;
};

// lc0 plays with the first of each list unless it is told otherwise. Every net has that one.
inline const std::vector<std::string> policy_head_names = {"vanilla", "optimistic", "soft", "opponent"};
inline const std::vector<std::string> value_head_names = {"winner", "q", "st"};
// A file may have further heads under names of its own, which a shape writes after this.
inline constexpr std::string_view kNamedHead = "named-";

struct PolicyHeadShape {
    std::string name;
    size_t qk = 0;  // The width of its queries and keys.
    bool has_own_embedding = false;

    bool operator==(const PolicyHeadShape&) const = default;
};

struct AttentionPolicyShape {
    size_t width = 0;  // Of its embedding.
    EncoderShape encoder;
    std::vector<PolicyHeadShape> heads;

    bool operator==(const AttentionPolicyShape&) const = default;
};

struct ValueHeadShape {
    std::string name;
    bool has_error = false;  // It also predicts the square of its own error.
    size_t bins = 0;         // Of the categorical value. 0 for none.

    bool operator==(const ValueHeadShape&) const = default;
};

}  // namespace plyline::leela
