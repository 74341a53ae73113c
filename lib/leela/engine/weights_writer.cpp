#include <cmath>

#include "leela/engine/stored_tensor.h"
#include "leela/engine/weights_fields.h"
#include "leela/engine/weights_file.h"
#include "leela/planes.h"

namespace plyline::leela {
namespace {

using train::ProtoWriter;

// lc0 takes a layer's size from its biases, so it needs zeros where there are none.
void add_linear(ProtoWriter& message, fields::Linear place, const Layer& layer, const LayerValues& values) {
    std::vector<float> biases = values.biases;
    biases.resize(layer.outputs);
    message.add_message(place.weights, encode_tensor(values.weights));
    message.add_message(place.biases, encode_tensor(biases));
}

// Returns the values as a reader will find them.
std::vector<float> add_rounded(ProtoWriter& message, uint32_t field, std::span<const float> values) {
    const ProtoWriter tensor = encode_tensor(values);
    message.add_message(field, tensor);
    return decode_tensor(train::ProtoReader(tensor.bytes()));
}

// A norm is not folded, so that training can go on from the file. A small variance beside a large one is
// rounded coarsely, so the scales and shifts are chosen to suit the rounded statistics.
ProtoWriter convolution_message(const Layer& layer, const LayerValues& values) {
    namespace place = fields::convolution;
    ProtoWriter message;
    if (!values.has_norm()) {
        add_linear(message, place::kKernel, layer, values);
        return message;
    }
    message.add_message(place::kKernel.weights, encode_tensor(values.weights));
    const std::vector<float> means = add_rounded(message, place::kMeans, values.means);
    const std::vector<float> variances = add_rounded(message, place::kVariances, values.variances);
    std::vector<float> scales(layer.outputs);
    std::vector<float> shifts(layer.outputs);
    for (size_t output = 0; output < layer.outputs; ++output) {
        const double gain = values.gain(output);
        scales[output] = static_cast<float>(gain * std::sqrt(variances[output] + kNormEpsilon));
        shifts[output] =
            static_cast<float>(values.shifts[output] + gain * (means[output] - values.means[output]));
    }
    message.add_message(place::kScales, encode_tensor(scales));
    message.add_message(place::kShifts, encode_tensor(shifts));
    return message;
}

ProtoWriter block_message(const FloatNet& net, const BlockLayers& block) {
    ProtoWriter message;
    message.add_message(fields::block::kFirst, convolution_message(block.first, net[block.first]));
    message.add_message(fields::block::kSecond, convolution_message(block.second, net[block.second]));
    if (block.squeeze) {
        ProtoWriter se;
        add_linear(se, fields::se::kSqueeze, *block.squeeze, net[*block.squeeze]);
        add_linear(se, fields::se::kExcite, *block.excite, net[*block.excite]);
        message.add_message(fields::block::kSe, se);
    }
    return message;
}

// Where lc0 feeds the rule-50 count itself, it multiplies that plane's rounding errors by up to 99.
LayerValues stem_for_engine(LayerValues stem, InputFormat format) {
    constexpr size_t kTaps = 9;
    if (rule50_divisor(format, Rule50Scale::engine) == rule50_divisor(format, Rule50Scale::trainer)) {
        return stem;
    }
    change_rule50_scale(stem, format, Rule50Scale::trainer, Rule50Scale::engine);
    std::vector<size_t> starts;
    for (size_t start = kRule50Plane * kTaps; start < stem.weights.size(); start += kInputPlanes * kTaps) {
        starts.push_back(start);
    }
    round_kernels_by_sums(stem.weights, starts);
    return stem;
}

ProtoWriter weights_message(const FloatNet& net) {
    namespace place = fields::weights;
    const Layers layers = layers_of(net.shape);
    ProtoWriter message;
    const auto add_convolution = [&](uint32_t field, const Layer& layer) {
        message.add_message(field, convolution_message(layer, net[layer]));
    };
    const auto add_head = [&](const fields::Head& head_place, const HeadLayers& head) {
        add_convolution(head_place.convolution, head.convolution);
        add_linear(message, head_place.hidden, head.hidden, net[head.hidden]);
        add_linear(message, head_place.output, head.output, net[head.output]);
    };
    const LayerValues stem = stem_for_engine(net[layers.stem], net.input_format());
    message.add_message(place::kStem, convolution_message(layers.stem, stem));
    for (const BlockLayers& block : layers.blocks) {
        message.add_message(place::kBlock, block_message(net, block));
    }
    add_convolution(place::kPolicyOutput, layers.policy_output);
    add_head(place::kValue, layers.value);
    add_convolution(place::kPolicyHidden, layers.policy_hidden);
    if (layers.moves_left) {
        add_head(place::kMovesLeft, *layers.moves_left);
    }
    return message;
}

// Of the first lc0, 0.N, that has all that the net uses.
uint64_t least_minor_version(const FloatNet& net) {
    const InputFormat format = net.input_format();
    if (format >= InputFormat::hectoplies) {
        return keeps_repeats_only(format) ? 27 : 26;
    }
    return format != InputFormat::classical || net.shape.has_moves_left() ? 25 : 21;
}

ProtoWriter version_message(const FloatNet& net) {
    ProtoWriter message;
    message.add_varint(fields::version::kMajor, 0);
    message.add_varint(fields::version::kMinor, least_minor_version(net));
    message.add_varint(fields::version::kPatch, 0);
    return message;
}

ProtoWriter format_message(const Shape& shape) {
    namespace place = fields::network;
    ProtoWriter network;
    network.add_varint(place::kInput, shape.input_format);
    network.add_varint(place::kOutput, place::kWdl);
    network.add_varint(place::kBody, shape.se_channels > 0 ? place::kSeBody : place::kPlainBody);
    network.add_varint(place::kPolicy, place::kConvolutionPolicy);
    network.add_varint(place::kResultHead, place::kWdl);
    network.add_varint(place::kMovesLeft, shape.has_moves_left() ? 1 : 0);
    ProtoWriter message;
    message.add_varint(fields::format::kEncoding, fields::tensor::kLinear16);
    message.add_message(fields::format::kNetwork, network);
    return message;
}

}  // namespace

std::string encode_weights(const FloatNet& net) {
    ProtoWriter message;
    message.add_fixed32(fields::net::kMagic, fields::net::kMagicNumber);
    if (net.description) {
        message.add_bytes(fields::net::kLicence, *net.description);
    }
    message.add_message(fields::net::kLeastVersion, version_message(net));
    message.add_message(fields::net::kFormat, format_message(net.shape));
    message.add_message(fields::net::kWeights, weights_message(net));
    return std::string(message.bytes());
}

}  // namespace plyline::leela
