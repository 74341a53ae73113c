#include "leela/parameters.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "core/checksum.h"
#include "core/random.h"

namespace plyline::leela {
namespace {

constexpr size_t kStemInputs = 112;
constexpr size_t kPolicyOutputs = 80;
constexpr size_t kFlattenedSquares = 64;

double xavier_deviation(size_t fan_in, size_t fan_out) {
    return std::sqrt(2 / static_cast<double>(fan_in + fan_out));
}

// Folded norms leave kernels of any size, so a net without norms has no limits.
Layer convolution_layer(const Shape& shape, std::string name, size_t inputs, size_t outputs, size_t side) {
    const size_t fan_in = inputs * side * side;
    const double limit = xavier_deviation(fan_in, outputs) * std::sqrt(static_cast<double>(fan_in * outputs));
    return {.name = std::move(name),
            .inputs = inputs,
            .outputs = outputs,
            .side = side,
            .finish = shape.has_norm ? Finish::norm : Finish::bias,
            .norm_limit = shape.has_norm ? limit : 0,
            .initial_deviation = xavier_deviation(fan_in, outputs * side * side)};
}

Layer linear_layer(std::string name, size_t inputs, size_t outputs, bool has_bias) {
    return {.name = std::move(name),
            .inputs = inputs,
            .outputs = outputs,
            .finish = has_bias ? Finish::bias : Finish::none,
            .initial_deviation = xavier_deviation(inputs, outputs)};
}

BlockLayers block_layers(const Shape& shape, size_t index) {
    const std::string prefix = fmt::format("blocks.{}.", index);
    const size_t filters = shape.filters;
    BlockLayers block = {.first = convolution_layer(shape, prefix + "first", filters, filters, 3),
                         .second = convolution_layer(shape, prefix + "second", filters, filters, 3)};
    if (shape.has_norm && !shape.has_second_norm) {
        block.second.finish = Finish::none;
        // Only a ReLU lets the norm before it make up for the limit in a net that is read.
        block.second.norm_limit = shape.activation == Activation::relu ? block.second.norm_limit : 0;
    }
    if (shape.se_channels > 0) {
        block.squeeze = linear_layer(prefix + "squeeze", filters, shape.se_channels, shape.has_se_bias);
        block.excite = linear_layer(prefix + "excite", shape.se_channels, 2 * filters, shape.has_se_bias);
    }
    return block;
}

HeadLayers head_layers(const Shape& shape, const std::string& name, const HeadShape& head, size_t outputs) {
    HeadLayers layers = {
        .convolution = convolution_layer(shape, name + ".convolution", shape.filters, head.channels, 1),
        .hidden = linear_layer(name + ".hidden", head.channels * kFlattenedSquares, head.hidden, true),
        .output = linear_layer(name + ".output", head.hidden, outputs, true)};
    layers.hidden.start = Start::uniform;
    return layers;
}

Layers resnet_layers(const Shape& shape) {
    Layers layers = {.stem = convolution_layer(shape, "stem", kStemInputs, shape.filters, 3),
                     .value = {head_layers(shape, "value", shape.value, kValueOutputs)}};
    if (!shape.attention_policy) {
        layers.policy_hidden = convolution_layer(shape, "policy.hidden", shape.filters, shape.filters, 3);
        layers.policy_output = convolution_layer(shape, "policy.output", shape.filters, kPolicyOutputs, 3);
        layers.policy_output.finish = Finish::bias;
        layers.policy_output.norm_limit = 0;
    }
    for (size_t index = 0; index < shape.blocks; ++index) {
        layers.blocks.push_back(block_layers(shape, index));
    }
    if (shape.has_moves_left()) {
        layers.moves_left = head_layers(shape, "moves_left", shape.moves_left, 1);
    }
    return layers;
}

struct LayerList {
    std::vector<const Layer*> layers;

    void add_all(const auto&... parts) { (add(parts), ...); }

    void add(const Layer& layer) {
        if (!layer.name.empty()) {
            layers.push_back(&layer);
        }
    }
    template <typename Part>
    void add(const std::optional<Part>& part) {
        if (part) {
            add(*part);
        }
    }
    template <typename Part>
    void add(const std::vector<Part>& parts) {
        std::ranges::for_each(parts, [&](const Part& part) { add(part); });
    }
    void add(const BlockLayers& block) { add_all(block.first, block.second, block.squeeze, block.excite); }
    void add(const HeadLayers& head) { add_all(head.convolution, head.hidden, head.output); }
    void add(const ValueLayers& head) {
        add_all(static_cast<const HeadLayers&>(head), head.error, head.categorical);
    }
    void add(const FfnLayers& ffn) { add_all(ffn.hidden, ffn.output); }
    void add(const SmolgenLayers& smolgen) { add_all(smolgen.compress, smolgen.hidden, smolgen.output); }
    void add(const EncoderLayers& one) {
        add_all(one.query, one.key, one.value, one.output, one.smolgen, one.ffn);
    }
    void add(const PolicyLayers& head) {
        add_all(head.embedding, head.encoders, head.query, head.key, head.promotion);
    }
    void add(const TransformerLayers& body) {
        add_all(body.position_code, body.multiplying_gate, body.adding_gate, body.ffn, body.encoders,
                body.smolgen_generator);
    }
};

// lczero-training decays the weights of a transformer's heads, and nothing else. A head without a loss would
// only fade.
bool is_decayed(const Shape& shape, const Layer& layer, Role role) {
    const std::string& name = layer.name;
    const bool is_head =
        name.starts_with("policy.") || name.starts_with("value.") || name.starts_with("moves_left.");
    const bool has_loss = name.find(kNamedHead) == std::string::npos && !name.starts_with("policy.opponent.");
    return !shape.transformer || (is_head && has_loss && role == Role::matrix);
}

double truncated_normal(Random& random) {
    constexpr double kDeviationAfterTheCut = 0.87962566103423978;
    for (;;) {
        if (const double value = random.normal(); std::abs(value) <= 2) {
            return value / kDeviationAfterTheCut;
        }
    }
}

double initial_value(const Layer& layer, Role role, Random& random) {
    const auto uniform = [&] {
        return (2 * random.uniform() - 1) * (1 / std::sqrt(static_cast<double>(layer.fan_in())));
    };
    switch (layer.start) {
        case Start::normal:
            return role == Role::bias ? uniform() : random.normal() * layer.initial_deviation;
        case Start::uniform:
            return uniform();
        case Start::truncated:
            return role == Role::bias ? layer.initial_bias
                                      : truncated_normal(random) * layer.initial_deviation;
        case Start::ones:
            return 1;
        case Start::zeros:
            break;
    }
    return 0;
}

}  // namespace

std::vector<Role> Layer::roles() const {
    if (finish == Finish::norm) {
        return {weight_role(), Role::norm_scale, Role::norm_shift, Role::norm_mean, Role::norm_variance};
    }
    if (finish == Finish::layer_norm) {
        return {weight_role(), Role::bias, Role::norm_scale, Role::norm_shift};
    }
    if (finish == Finish::bias) {
        return {weight_role(), Role::bias};
    }
    return {weight_role()};
}

train::TensorInfo Layer::tensor(Role role) const {
    constexpr std::array<const char*, 7> kSuffixes = {".weight",          ".weight",    ".bias",
                                                      ".norm.weight",     ".norm.bias", ".norm.running_mean",
                                                      ".norm.running_var"};
    train::TensorInfo info = {name + kSuffixes.at(static_cast<size_t>(role)), {outputs}};
    if (role == Role::kernel) {
        info.shape = {outputs, inputs, side, side};
    } else if (role == Role::matrix) {
        info.shape = {outputs, inputs};
    }
    return info;
}

std::vector<const Layer*> Layers::all() const {
    LayerList list;
    list.add_all(stem, blocks, transformer, policy_hidden, policy_output, policies, value, other_values,
                 moves_left);
    return list.layers;
}

Layers layers_of(const Shape& shape) {
    Layers layers = shape.transformer ? Layers() : resnet_layers(shape);
    add_attention_layers(shape, layers);
    return layers;
}

std::vector<Parameter> parameters_of(const Shape& shape) {
    const Layers layers = layers_of(shape);
    std::vector<Parameter> parameters;
    for (const Layer* layer : layers.all()) {
        for (const Role role : layer->roles()) {
            const bool is_gate = layer->start == Start::ones || layer->start == Start::zeros;
            train::Group group =
                role == layer->weight_role() && !is_gate ? train::Group::matrix : train::Group::other;
            group = role == Role::norm_mean || role == Role::norm_variance ? train::Group::statistic : group;
            parameters.push_back({{layer->tensor(role), group}, role, *layer});
            if (!is_decayed(shape, *layer, role)) {
                parameters.back().weight_decay = 0;
            }
        }
    }
    return parameters;
}

std::vector<train::Parameter> stored_parameters(const Shape& shape) {
    std::vector<train::Parameter> stored;
    for (const Parameter& parameter : parameters_of(shape)) {
        stored.emplace_back(parameter).initialise = std::bind_front(initial_values, parameter);
    }
    return stored;
}

void initial_values(const Parameter& parameter, uint64_t seed, std::span<float> values) {
    const Role role = parameter.role;
    const Layer& layer = parameter.layer;
    if (role != layer.weight_role() && role != Role::bias) {
        std::ranges::fill(values, role == Role::norm_scale || role == Role::norm_variance ? 1.0F : 0.0F);
        return;
    }
    Random random(random_key(seed, checksum(parameter.tensor.name)));
    std::ranges::generate(values, [&] { return static_cast<float>(initial_value(layer, role, random)); });
}

}  // namespace plyline::leela
