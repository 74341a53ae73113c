// One layer of a Leela net with its float tensors: their names, PyTorch's shapes, limits and starting values.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "train/model/tensor_info.h"

namespace plyline::leela {

// What goes with a layer's weights. `norm` is a batch norm. `layer_norm` is a bias, and the scale and shift
// of the layer norm that comes next.
enum class Finish { none, bias, norm, layer_norm };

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

// How a new layer's weights and biases are drawn.
enum class Start {
    normal,     // The biases are uniform within 1/sqrt(fan_in()).
    uniform,    // So are the weights.
    truncated,  // A normal distribution that is cut at two deviations. The biases are `initial_bias`.
    zeros,
    ones,
};

struct Layer {
    std::string name;  // Empty for a layer that the net does not have.
    size_t inputs = 0;
    size_t outputs = 0;
    size_t side = 0;  // Of a convolution's zero-padded kernel: 1 or 3. 0 for a linear layer.
    Finish finish = Finish::none;
    // After each step the whole kernel is scaled down to at most this L2 norm. 0 for no limit.
    double norm_limit = 0;
    Start start = Start::normal;
    double initial_deviation = 0;
    double initial_bias = 0;

    size_t fan_in() const { return side == 0 ? inputs : inputs * side * side; }
    Role weight_role() const { return side == 0 ? Role::matrix : Role::kernel; }
    bool has_bias() const { return finish == Finish::bias || finish == Finish::layer_norm; }
    // The weights', and then those that the finish has, in the order of Role.
    std::vector<Role> roles() const;
    train::TensorInfo tensor(Role role) const;
};

// output(act(hidden(flatten(act(convolution(x))))))
struct HeadLayers {
    // After a ResNet it is 1x1, and flattened channel first. After a transformer it is a linear layer for
    // each square, and flattened square first.
    Layer convolution;
    Layer hidden;
    Layer output;
};

// These two take what `output` takes.
struct ValueLayers : HeadLayers {
    std::optional<Layer> error;  // A sigmoid follows.
    std::optional<Layer> categorical;
};

}  // namespace plyline::leela
