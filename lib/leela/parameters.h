// The layers and float tensors of a Leela net in training: names, PyTorch's shapes, limits, starting values.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "leela/shape.h"
#include "train/model/parameter.h"

namespace plyline::leela {

// PyTorch's defaults. lc0 has the same epsilon built in.
inline constexpr double kNormEpsilon = 1e-5;
inline constexpr double kNormMomentum = 0.1;

// What follows a convolution's kernel.
enum class Finish { none, bias, norm };

// A tensor's name is its layer's, and then the suffix shown.
enum class Role {
    kernel,         // .weight             [outputs][inputs][side][side]
    matrix,         // .weight             [outputs][inputs]
    bias,           // .bias               [outputs], like all that follow
    norm_scale,     // .norm.weight
    norm_shift,     // .norm.bias
    norm_mean,      // .norm.running_mean
    norm_variance,  // .norm.running_var
};

struct Layer {
    std::string name;
    size_t inputs = 0;
    size_t outputs = 0;
    size_t side = 0;  // Of a convolution's zero-padded kernel: 1 or 3. 0 for a linear layer.
    Finish finish = Finish::none;
    // After each step the whole kernel is scaled down to at most this L2 norm. 0 for no limit.
    double norm_limit = 0;
    double initial_deviation = 0;  // Of normal weights. 0 for weights uniform within 1/sqrt(fan_in()).

    size_t fan_in() const { return side == 0 ? inputs : inputs * side * side; }
    Role weight_role() const { return side == 0 ? Role::matrix : Role::kernel; }
    // The weights', and then those that the finish has, in the order of Role.
    std::vector<Role> roles() const;
    train::TensorInfo tensor(Role role) const;
};

// y = second(relu(first(x))); s = excite(relu(squeeze(mean of y over the board)));
// the output is relu(x + sigmoid(s[:filters]) y + s[filters:]), or relu(x + y) without those two layers.
struct BlockLayers {
    Layer first;
    Layer second;
    std::optional<Layer> squeeze;
    std::optional<Layer> excite;
};

// output(relu(hidden(flatten(relu(convolution(x))))))
struct HeadLayers {
    Layer convolution;
    Layer hidden;
    Layer output;
};

// The stem takes the planes with the trainers' rule-50 scale, and a ReLU follows it.
struct Layers {
    Layer stem;
    std::vector<BlockLayers> blocks;
    Layer policy_hidden;                   // As wide as the tower, which lc0 assumes. A ReLU follows.
    Layer policy_output;                   // 80 planes, from which the policy map gathers.
    HeadLayers value;                      // Logits of win, draw and loss.
    std::optional<HeadLayers> moves_left;  // In plies, after one more ReLU.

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

// minimal_lczero's distributions, keyed by the seed and the tensor's name.
void initial_values(const Parameter& parameter, uint64_t seed, std::span<float> values);

}  // namespace plyline::leela
