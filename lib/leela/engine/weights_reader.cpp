#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>

#include "core/bytes.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"
#include "leela/engine/attention_fields.h"
#include "leela/engine/attention_reader.h"
#include "leela/engine/stored_tensor.h"
#include "leela/engine/weights_file.h"
#include "leela/planes.h"

namespace plyline::leela {
namespace {

// More than twice the largest published net.
constexpr size_t kLargestWeightsMessage = size_t{1} << 30;
// Beyond what a shape may have, which has its own message.
constexpr int kMostStoredBlocks = 1000;
constexpr size_t kLargestParsedObjects = size_t{16} << 20;
constexpr size_t kKernelTaps = 9;

[[noreturn]] void refuse_kind(std::string_view kind) {
    throw Error("this lc0 net {}, which is not supported; see plyline-leela-nets(5)", kind);
}

// Feeds the parser until its objects, apart from the tensors' values, outgrow any real net's. Two bytes of
// a file can ask for an object of a hundred.
class BoundedInput final : public google::protobuf::io::CopyingInputStream {
public:
    BoundedInput(std::string_view bytes, const google::protobuf::Arena& arena)
        : rest_(bytes), arena_(arena) {}

    bool is_exceeded() const { return arena_.SpaceAllocated() > kLargestParsedObjects; }

    int Read(void* buffer, int size) override {
        const size_t count = is_exceeded() ? 0 : rest_.copy(static_cast<char*>(buffer), size);
        rest_.remove_prefix(count);
        return static_cast<int>(count);
    }

private:
    std::string_view rest_;
    const google::protobuf::Arena& arena_;
};

lc0::Net& parse_net(std::string_view message, google::protobuf::Arena& arena) {
    BoundedInput input(message, arena);
    google::protobuf::io::CopyingInputStreamAdaptor stream(&input);
    lc0::Net& net = *google::protobuf::Arena::Create<lc0::Net>(&arena);
    const bool is_parsed = net.ParseFromZeroCopyStream(&stream);
    if (input.is_exceeded() || net.weights().blocks_size() > kMostStoredBlocks) {
        throw Error("it has more than {} blocks or layers", kMostStoredBlocks);
    }
    if (!is_parsed) {
        throw Error("truncated or damaged: its Protocol Buffers message does not parse");
    }
    return net;
}

void check_kind(const lc0::Net& net) {
    using lc0::Network;
    const Network& network = net.format().network();
    const lc0::Weights& weights = net.weights();
    if (network.body() == Network::ONNX_BODY || net.has_onnx_model()) {
        refuse_kind("is an ONNX model");
    }
    if (!net.has_weights()) {
        throw Error("truncated or damaged: it has no weights");
    }
    if (network.body() > Network::MULTI_HEAD_BODY) {
        refuse_kind(fmt::format("has a body of kind {}", fmt::underlying(network.body())));
    }
    const bool has_attention_policy = network.policy() == Network::ATTENTION_POLICY;
    if (network.body() < Network::PLAIN_BODY ||
        (network.policy() != Network::CONVOLUTION_POLICY && !has_attention_policy)) {
        refuse_kind("has a dense policy");
    }
    if (has_transformer(network) && !has_attention_policy) {
        refuse_kind("has an attention body with a convolutional policy");
    }
    if (has_transformer(network) ? !weights.blocks().empty() : !weights.encoders().empty()) {
        refuse_kind("has both residual blocks and an attention body");
    }
    if (!has_transformer(network) && (weights.has_policy_heads() || weights.has_value_heads())) {
        refuse_kind("is a ResNet with several heads");
    }
    if (network.result_head() != Network::WDL) {
        refuse_kind("has no WDL head");
    }
    if (!Network::Activation_IsValid(network.activation())) {
        refuse_kind("uses neither ReLU nor Mish");
    }
    if (!input_format_numbered(network.input())) {
        throw Error("its input format is {}, not one of {}", network.input(), kInputFormatNumbers);
    }
}

LayerValues read_linear(const lc0::Tensor& weights, const lc0::Tensor& biases) {
    return {decode_tensor(weights), decode_tensor(biases)};
}

LayerValues read_convolution(const lc0::Convolution& message) {
    LayerValues values = read_linear(message.weights(), message.biases());
    values.means = decode_tensor(message.means());
    if (values.has_norm()) {
        values.variances = decode_tensor(message.variances());
        values.scales = decode_tensor(message.scales());
        values.shifts = decode_tensor(message.shifts());
        if (values.shifts.empty()) {
            values.scales.assign(values.means.size(), 1);
            values.shifts.assign(values.means.size(), 0);
        }
    }
    return values;
}

// Only the names of `layers` count, since the sizes are not known yet.
void read_layers(const lc0::Weights& weights, const Layers& layers, FloatNet& net) {
    net[layers.stem] = read_convolution(weights.stem());
    for (int index = 0; index < weights.blocks_size(); ++index) {
        const BlockLayers& block = layers.blocks[index];
        const lc0::Block& stored = weights.blocks(index);
        net[block.first] = read_convolution(stored.first());
        net[block.second] = read_convolution(stored.second());
        if (block.squeeze) {
            net[*block.squeeze] = read_linear(stored.se().squeeze_weights(), stored.se().squeeze_biases());
            net[*block.excite] = read_linear(stored.se().excite_weights(), stored.se().excite_biases());
        }
    }
    if (layers.policies.empty()) {
        net[layers.policy_hidden] = read_convolution(weights.policy_hidden());
        net[layers.policy_output] = read_convolution(weights.policy_output());
    }
    net[layers.value.convolution] = read_convolution(weights.value());
    net[layers.value.hidden] = read_linear(weights.value_hidden_weights(), weights.value_hidden_biases());
    net[layers.value.output] = read_linear(weights.value_output_weights(), weights.value_output_biases());
    if (const std::optional<HeadLayers>& head = layers.moves_left) {
        net[head->convolution] = read_convolution(weights.moves_left());
        net[head->hidden] =
            read_linear(weights.moves_left_hidden_weights(), weights.moves_left_hidden_biases());
        net[head->output] =
            read_linear(weights.moves_left_output_weights(), weights.moves_left_output_biases());
    }
}

// At least 1, so that a layer that is missing is named when the sizes are checked.
size_t outputs_of(const LayerValues& values, size_t fan_in) {
    return std::max<size_t>(values.weights.size() / fan_in, 1);
}

void infer_sizes(const Layers& layers, FloatNet& net) {
    Shape& shape = net.shape;
    const auto head_shape = [&](const HeadLayers& head) {
        const size_t channels = outputs_of(net[head.convolution], shape.filters);
        return HeadShape{channels, outputs_of(net[head.hidden], channels * kSquares)};
    };
    shape.filters = outputs_of(net[layers.stem], kInputPlanes * kKernelTaps);
    if (shape.se_channels > 0) {
        shape.se_channels = outputs_of(net[*layers.blocks.front().squeeze], shape.filters);
    }
    shape.value = head_shape(layers.value);
    if (layers.moves_left) {
        shape.moves_left = head_shape(*layers.moves_left);
    }
}

bool has_bias(const LayerValues& values) {
    return std::ranges::any_of(values.biases, [](float bias) { return bias != 0; });
}

// `layers` are those of the default shape, whose second convolutions have no finish.
void infer_finishes(const Layers& layers, FloatNet& net) {
    Shape& shape = net.shape;
    shape.has_second_norm = !layers.blocks.empty() && net[layers.blocks.front().second].has_norm();
    for (const Layer* layer : layers.all()) {
        const LayerValues& values = net[*layer];
        if (layer->side == 0) {
            shape.has_se_bias = shape.has_se_bias || (layer->finish == Finish::none && has_bias(values));
        } else if (layer->finish == Finish::norm ||
                   (layer->finish == Finish::none && shape.has_second_norm)) {
            shape.has_norm = shape.has_norm && values.has_norm();
        } else if (layer->finish == Finish::none) {
            shape.has_norm = shape.has_norm && !values.has_norm() && !has_bias(values);
        }
    }
    shape.has_second_norm = shape.has_second_norm && shape.has_norm;
}

void read_resnet(const lc0::Weights& weights, FloatNet& net) {
    net.shape.blocks = weights.blocks_size();
    if (std::ranges::none_of(weights.blocks(), &lc0::Block::has_se)) {
        net.shape.se_channels = 0;
    }
    const Layers outline = layers_of(net.shape);
    read_layers(weights, outline, net);
    infer_sizes(outline, net);
    infer_finishes(outline, net);
}

void check_layer(const Layer& layer, const LayerValues& values) {
    const auto check = [&](const std::vector<float>& found, size_t wanted, std::string_view what) {
        if (found.size() != wanted) {
            throw Error("layer {} has {} {}, where the net's other layers call for {}", layer.name,
                        format_count(found.size()), what, format_count(wanted));
        }
    };
    check(values.weights, layer.outputs * layer.fan_in(), "weights");
    // lc0 takes an attention layer's size from its biases, and a ResNet's may be left out.
    const bool needs_biases = layer.start == Start::truncated && layer.has_bias();
    check(values.biases, values.biases.empty() && !needs_biases ? 0 : layer.outputs, "biases");
    if (layer.finish == Finish::layer_norm) {
        check(values.scales, layer.outputs, "scales in its layer norm");
        check(values.shifts, layer.outputs, "shifts in its layer norm");
        return;
    }
    for (const std::vector<float>* part :
         {&values.means, &values.variances, &values.scales, &values.shifts}) {
        check(*part, values.has_norm() ? layer.outputs : 0, "values in a part of its batch norm");
    }
    if (std::ranges::any_of(values.variances, [](float variance) { return variance <= -kNormEpsilon; })) {
        throw Error("layer {} has a negative variance", layer.name);
    }
}

void give_finish(const Layer& layer, LayerValues& values) {
    // A bias before a norm only moves its mean.
    for (size_t output = 0; output < std::min(values.biases.size(), values.means.size()); ++output) {
        values.means[output] -= values.biases[output];
    }
    if (layer.finish == Finish::bias) {
        values = values.folded(layer.outputs);
    } else if (!layer.has_bias()) {
        values.biases.clear();
    }
}

std::string read_message(ByteReader& bytes) {
    constexpr size_t kPiece = size_t{1} << 20;
    std::string message;
    for (size_t count = kPiece; count == kPiece;) {
        const size_t size = message.size();
        if (size >= kLargestWeightsMessage) {
            throw Error("{}: too large for an lc0 net: it holds over {}", bytes.name(), format_bytes(size));
        }
        message.resize(size + kPiece);
        count = bytes.read(std::as_writable_bytes(std::span(message)).subspan(size));
        message.resize(size + count);
    }
    return message;
}

}  // namespace

bool is_weights_file(train::NetFile& file) {
    lc0::Net start;
    start.set_magic(kLc0Magic);
    return as_text(file.bytes.peek(start.ByteSizeLong())) == start.SerializeAsString();
}

FloatNet decode_weights(std::string_view message) {
    google::protobuf::Arena arena;
    lc0::Net& stored = parse_net(message, arena);
    repair_format(stored);
    check_kind(stored);

    const lc0::Network& network = stored.format().network();
    FloatNet net;
    if (stored.has_licence()) {
        net.description = stored.licence();
    }
    net.shape.input_format = network.input();
    net.shape.activation = network.activation() == lc0::Network::MISH ? Activation::mish : Activation::relu;
    if (!network.moves_left()) {
        net.shape.moves_left = {};
    }
    if (network.policy() == lc0::Network::ATTENTION_POLICY) {
        gather_heads(*stored.mutable_weights(), has_transformer(network));
        infer_attention_shape(stored, net.shape);
    }
    if (!net.shape.transformer) {
        read_resnet(stored.weights(), net);
    }
    // Parsing holds the sizes to their bounds.
    const Layers layers = layers_of(parse_shape(net.shape.name()));
    if (net.shape.attention_policy) {
        visit_attention_fields(net.shape, *stored.mutable_weights(),
                               [&](const Layer& layer, Role role, lc0::Tensor& field) {
                                   net[layer][role] = decode_tensor(field);
                                   std::string().swap(*field.mutable_values());
                               });
    }
    for (const Layer* layer : layers.all()) {
        check_layer(*layer, net[*layer]);
        give_finish(*layer, net[*layer]);
    }
    change_rule50_scale(layers.stem, net[layers.stem], net.input_format(), Rule50Scale::engine,
                        Rule50Scale::trainer);
    return net;
}

FloatNet read_weights_file(train::NetFile& file) {
    const std::string& name = file.bytes.name();
    if (!is_weights_file(file)) {
        constexpr size_t kShownBytes = 40;
        const std::string_view start = as_text(file.bytes.peek(kShownBytes));
        const bool is_text =
            std::ranges::all_of(start, [](char letter) { return static_cast<signed char>(letter) >= '\t'; });
        throw Error(
            "{}: not an lc0 net: it does not start with lc0's magic number{}", name,
            is_text && !start.empty() ? ", but with the text " + quote(start.substr(0, kShownBytes)) : "");
    }
    // The bare name stands for any shape.
    const bool is_stated = file.net && file.net->find(':') != std::string::npos;
    const std::optional<Shape> stated = is_stated ? std::optional(parse_shape(*file.net)) : std::nullopt;
    const std::string message = read_message(file.bytes);
    try {
        FloatNet net = decode_weights(message);
        if (stated && net.shape.name() != stated->name()) {
            throw Error("holds the net {}, not {}", net.shape.name(), stated->name());
        }
        return net;
    } catch (const Error& cause) {
        throw Error("{}: {}", name, cause.what());
    }
}

}  // namespace plyline::leela
