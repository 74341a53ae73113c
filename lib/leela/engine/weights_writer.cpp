#include <cmath>

#include "core/error.h"
#include "leela/engine/attention_fields.h"
#include "leela/engine/stored_tensor.h"
#include "leela/engine/weights_file.h"
#include "leela/planes.h"

namespace plyline::leela {
namespace {

// lc0 takes a layer's size from its biases, so it needs zeros where there are none.
void write_linear(const Layer& layer, const LayerValues& values, lc0::Tensor* weights, lc0::Tensor* biases) {
    *weights = encode_tensor(values.weights);
    *biases = encode_tensor(values.biases.empty() ? std::vector<float>(layer.outputs) : values.biases);
}

// A norm is not folded, so that training can go on from the file. A small variance beside a large one is
// rounded coarsely, so the scales and shifts are chosen to suit the rounded statistics.
void write_convolution(const Layer& layer, const LayerValues& values, lc0::Convolution* message) {
    if (!values.has_norm()) {
        write_linear(layer, values, message->mutable_weights(), message->mutable_biases());
        return;
    }
    *message->mutable_weights() = encode_tensor(values.weights);
    *message->mutable_means() = encode_tensor(values.means);
    *message->mutable_variances() = encode_tensor(values.variances);
    const std::vector<float> means = decode_tensor(message->means());
    const std::vector<float> variances = decode_tensor(message->variances());
    std::vector<float> scales(layer.outputs);
    std::vector<float> shifts(layer.outputs);
    for (size_t output = 0; output < layer.outputs; ++output) {
        const double gain = values.gain(output);
        scales[output] = static_cast<float>(gain * std::sqrt(variances[output] + kNormEpsilon));
        shifts[output] =
            static_cast<float>(values.shifts[output] + gain * (means[output] - values.means[output]));
    }
    *message->mutable_scales() = encode_tensor(scales);
    *message->mutable_shifts() = encode_tensor(shifts);
}

void write_block(const FloatNet& net, const BlockLayers& block, lc0::Block& message) {
    write_convolution(block.first, net[block.first], message.mutable_first());
    write_convolution(block.second, net[block.second], message.mutable_second());
    if (block.squeeze) {
        lc0::SqueezeExcite& se = *message.mutable_se();
        write_linear(*block.squeeze, net[*block.squeeze], se.mutable_squeeze_weights(),
                     se.mutable_squeeze_biases());
        write_linear(*block.excite, net[*block.excite], se.mutable_excite_weights(),
                     se.mutable_excite_biases());
    }
}

// Where lc0 feeds the rule-50 count itself, it multiplies that plane's rounding errors by up to 99.
LayerValues stem_for_engine(const Layer& layer, LayerValues stem, InputFormat format) {
    constexpr size_t kTaps = 9;
    if (rule50_divisor(format, Rule50Scale::engine) == rule50_divisor(format, Rule50Scale::trainer)) {
        return stem;
    }
    change_rule50_scale(layer, stem, format, Rule50Scale::trainer, Rule50Scale::engine);
    if (layer.side == 0) {
        return stem;
    }
    std::vector<size_t> starts;
    for (size_t start = kRule50Plane * kTaps; start < stem.weights.size(); start += kInputPlanes * kTaps) {
        starts.push_back(start);
    }
    round_kernels_by_sums(stem.weights, starts);
    return stem;
}

void write_layers(const FloatNet& net, lc0::Weights& message) {
    const Layers layers = layers_of(net.shape);
    const LayerValues stem = stem_for_engine(layers.stem, net[layers.stem], net.input_format());
    if (net.shape.attention_policy) {
        write_attention_fields(net.shape, message, [&](const Layer& layer, Role role, lc0::Tensor& field) {
            field = encode_tensor((layer.name == layers.stem.name ? stem : net[layer])[role]);
        });
    } else {
        write_convolution(layers.policy_hidden, net[layers.policy_hidden], message.mutable_policy_hidden());
        write_convolution(layers.policy_output, net[layers.policy_output], message.mutable_policy_output());
    }
    if (net.shape.transformer) {
        return;
    }
    write_convolution(layers.stem, stem, message.mutable_stem());
    for (const BlockLayers& block : layers.blocks) {
        write_block(net, block, *message.add_blocks());
    }
    const HeadLayers& value = layers.value;
    write_convolution(value.convolution, net[value.convolution], message.mutable_value());
    write_linear(value.hidden, net[value.hidden], message.mutable_value_hidden_weights(),
                 message.mutable_value_hidden_biases());
    write_linear(value.output, net[value.output], message.mutable_value_output_weights(),
                 message.mutable_value_output_biases());
    if (const std::optional<HeadLayers>& head = layers.moves_left) {
        write_convolution(head->convolution, net[head->convolution], message.mutable_moves_left());
        write_linear(head->hidden, net[head->hidden], message.mutable_moves_left_hidden_weights(),
                     message.mutable_moves_left_hidden_biases());
        write_linear(head->output, net[head->output], message.mutable_moves_left_output_weights(),
                     message.mutable_moves_left_output_biases());
    }
}

// Of the first lc0, 0.N, that has all that the net uses.
uint32_t least_minor_version(const FloatNet& net) {
    if (net.shape.transformer) {
        return has_single_heads(net.shape) ? 30 : 31;
    }
    if (!net.shape.is_relu_resnet()) {
        return 29;
    }
    const InputFormat format = net.input_format();
    if (format >= InputFormat::hectoplies) {
        return keeps_repeats_only(format) ? 27 : 26;
    }
    return format != InputFormat::classical || net.shape.has_moves_left() ? 25 : 21;
}

void write_format(const Shape& shape, lc0::Format& message) {
    message.set_encoding(lc0::LINEAR16);
    lc0::Network& network = *message.mutable_network();
    network.set_input(shape.input_format);
    network.set_output(lc0::Network::WDL);
    network.set_body(shape.se_channels > 0 ? lc0::Network::SE_BODY : lc0::Network::PLAIN_BODY);
    network.set_policy(shape.attention_policy ? lc0::Network::ATTENTION_POLICY
                                              : lc0::Network::CONVOLUTION_POLICY);
    network.set_result_head(lc0::Network::WDL);
    network.set_moves_left(shape.has_moves_left());
    network.set_activation(shape.activation == Activation::mish ? lc0::Network::MISH : lc0::Network::RELU);
    if (const std::optional<TransformerShape>& body = shape.transformer) {
        const auto number = [&](Activation one) {
            return one == shape.activation ? 0 : static_cast<uint32_t>(one);
        };
        network.set_body(has_single_heads(shape) ? lc0::Network::ATTENTION_BODY
                                                 : lc0::Network::MULTI_HEAD_BODY);
        network.set_embedding(body->has_dense_embedding() ? lc0::Network::DENSE : lc0::Network::MAP);
        network.set_ffn_activation(number(body->ffn_activation));
        network.set_smolgen_activation(body->smolgen ? number(body->smolgen->activation) : 0);
    }
}

}  // namespace

std::string encode_weights(const FloatNet& net) {
    lc0::Net message;
    message.set_magic(kLc0Magic);
    if (net.description) {
        message.set_licence(*net.description);
    }
    lc0::Version& version = *message.mutable_least_version();
    version.set_major(0);
    version.set_minor(least_minor_version(net));
    version.set_patch(0);
    write_format(net.shape, *message.mutable_format());
    write_layers(net, *message.mutable_weights());
    if (message.ByteSizeLong() > INT32_MAX) {
        throw Error("too large for an lc0 net: Protocol Buffers hold 2 GiB at most");
    }
    return message.SerializeAsString();
}

}  // namespace plyline::leela
