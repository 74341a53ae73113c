// All the layers and float tensors of a Leela net in training.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "leela/attention_layers.h"
#include "train/model/parameter.h"

namespace plyline::leela {

// PyTorch's defaults. lc0 has the same epsilon built in.
inline constexpr double kNormEpsilon = 1e-5;
inline constexpr double kNormMomentum = 0.1;

inline constexpr size_t kValueOutputs = 3;

// y = second(relu(first(x))); s = excite(relu(squeeze(mean of y over the board)));
// the output is relu(x + sigmoid(s[:filters]) y + s[filters:]), or relu(x + y) without those two layers.
struct BlockLayers {
    Layer first;
    Layer second;
    std::optional<Layer> squeeze;
    std::optional<Layer> excite;
};

struct Layers {
    // A convolution, or a transformer's embedding. It takes the planes with the trainers' rule-50 scale, and
    // the activation follows it.
    Layer stem;
    std::vector<BlockLayers> blocks;
    std::optional<TransformerLayers> transformer;
    // A convolution as wide as the tower, which lc0 assumes, or the embedding that attention policies share.
    Layer policy_hidden;
    Layer policy_output;                 // 80 planes, from which the policy map gathers.
    std::vector<PolicyLayers> policies;  // In its place: the attention policy's heads.
    ValueLayers value;                   // Logits of win, draw and loss.
    std::vector<ValueLayers> other_values;
    std::optional<HeadLayers> moves_left;  // In plies, after a ReLU.

    // By its place in Shape::value_heads.
    const ValueLayers& value_head(size_t index) const {
        return index == 0 ? value : other_values.at(index - 1);
    }
    // In the order above.
    std::vector<const Layer*> all() const;
};

Layers layers_of(const Shape& shape);

struct Parameter : train::Parameter {
    Role role = Role::kernel;
    Layer layer;

    bool is_trained() const { return group != train::Group::statistic; }
    // 0 for none.
    double norm_limit() const { return role == Role::kernel ? layer.norm_limit : 0; }
};

// Layer by layer.
std::vector<Parameter> parameters_of(const Shape& shape);
std::vector<train::Parameter> stored_parameters(const Shape& shape);

// The home trainer's distributions, keyed by the seed and the tensor's name.
void initial_values(const Parameter& parameter, uint64_t seed, std::span<float> values);

}  // namespace plyline::leela
