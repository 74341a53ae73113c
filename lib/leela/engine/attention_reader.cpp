#include "leela/engine/attention_reader.h"

#include <algorithm>

#include "core/error.h"
#include "leela/engine/attention_fields.h"
#include "leela/engine/stored_tensor.h"
#include "leela/planes.h"

namespace plyline::leela {
namespace {

using Encoders = google::protobuf::RepeatedPtrField<lc0::Encoder>;
using lc0::Network;

size_t size_from(const lc0::Tensor& tensor, size_t values_each = 1) {
    return std::max<size_t>(value_count(tensor) / values_each, 1);
}

bool has_smolgen(const lc0::Encoder& encoder) {
    return encoder.attention().has_smolgen();
}

Activation activation_numbered(uint32_t number, Activation otherwise, std::string_view place) {
    if (number > static_cast<uint32_t>(Activation::squared_relu)) {
        throw Error("the activation of its {} is number {}, which is not supported", place, number);
    }
    return number == 0 ? otherwise : static_cast<Activation>(number);
}

EncoderShape encoder_shape(const Encoders& encoders, size_t heads) {
    if (encoders.empty()) {
        return {};
    }
    for (const lc0::Encoder& encoder : encoders) {
        const lc0::Attention& attention = encoder.attention();
        if (attention.has_relative_queries() || attention.has_relative_keys() ||
            attention.has_relative_values()) {
            throw Error("it has relative position tables (RPE), which lc0 does not read either");
        }
    }
    const EncoderShape shape = {.layers = static_cast<size_t>(encoders.size()),
                                .heads = heads,
                                .qkv = size_from(encoders[0].attention().query_biases()),
                                .ffn = size_from(encoders[0].ffn().hidden_biases())};
    if (heads == 0 || shape.qkv % heads != 0) {
        throw Error("damaged: its {} attention heads do not divide the width of its queries, {}", heads,
                    shape.qkv);
    }
    return shape;
}

TransformerShape transformer_shape(const lc0::Weights& weights, const Network& network,
                                   Activation activation) {
    if (weights.encoders().empty()) {
        throw Error("damaged: its attention body has no encoder layers");
    }
    if (!Network::Embedding_IsValid(network.embedding())) {
        throw Error("its embedding is of kind {}, which is not supported",
                    fmt::underlying(network.embedding()));
    }
    TransformerShape shape = {
        .width = size_from(weights.embedding_biases()),
        .encoder = encoder_shape(weights.encoders(), weights.encoder_heads()),
        .has_gates = value_count(weights.multiplying_gate()) > 0 && value_count(weights.adding_gate()) > 0,
        .ffn_activation = activation_numbered(network.ffn_activation(), activation, "FFN")};
    if (network.embedding() == Network::DENSE) {
        shape.position_code = size_from(weights.code_biases(), kSquares);
        shape.embedding_ffn = size_from(weights.embedding_ffn().hidden_biases());
    }
    if (std::any_of(weights.encoders().begin(), weights.encoders().end(), has_smolgen)) {
        const lc0::Smolgen& first = weights.encoders(0).attention().smolgen();
        shape.smolgen = {
            .channels = size_from(first.compress_weights(), shape.width),
            .hidden = size_from(first.hidden_biases()),
            .generator = size_from(first.output_biases(), shape.encoder.heads),
            .activation = activation_numbered(network.smolgen_activation(), activation, "smolgen")};
    }
    return shape;
}

AttentionPolicyShape policy_shape(const lc0::PolicyHeads& stored) {
    const lc0::PolicyHead& first = stored.vanilla();
    const auto has_own_embedding = [](const lc0::PolicyHead& head) {
        return value_count(head.embedding_weights()) > 0;
    };
    AttentionPolicyShape shape = {
        .width = size_from(has_own_embedding(first) ? first.embedding_biases() : stored.embedding_biases()),
        .encoder = encoder_shape(first.encoders(), first.encoder_heads())};
    for (const auto& [name, head] : heads_in(stored)) {
        if (encoder_shape(head->encoders(), head->encoder_heads()) != shape.encoder) {
            throw Error("its policy head {} has other encoder layers than the first, which is not supported",
                        name);
        }
        if (std::any_of(head->encoders().begin(), head->encoders().end(), has_smolgen)) {
            throw Error("its policy's encoder layers have smolgen, which is not supported");
        }
        shape.heads.push_back({name, size_from(head->query_biases()), has_own_embedding(*head)});
    }
    return shape;
}

}  // namespace

void repair_format(lc0::Net& net) {
    Network& network = *net.mutable_format()->mutable_network();
    const lc0::Weights& weights = net.weights();
    if (network.body() == Network::SE_BODY && !weights.encoders().empty()) {
        network.set_body(Network::ATTENTION_BODY);
        if (weights.has_smolgen_generator()) {
            network.set_ffn_activation(static_cast<uint32_t>(Activation::squared_relu));
            network.set_smolgen_activation(static_cast<uint32_t>(Activation::swish));
        }
    }
    if (network.body() == Network::OLD_MULTI_HEAD_BODY) {
        network.set_body(Network::MULTI_HEAD_BODY);
    }
    if (network.body() == Network::ATTENTION_BODY && weights.has_policy_heads() &&
        weights.has_value_heads()) {
        network.set_embedding(Network::DENSE);
    }
}

bool has_transformer(const Network& network) {
    return network.body() == Network::ATTENTION_BODY || network.body() == Network::MULTI_HEAD_BODY;
}

void infer_attention_shape(const lc0::Net& net, Shape& shape) {
    const lc0::Weights& weights = net.weights();
    shape.attention_policy = policy_shape(weights.policy_heads());
    if (!has_transformer(net.format().network())) {
        return;
    }
    shape.transformer = transformer_shape(weights, net.format().network(), shape.activation);
    const lc0::ValueHead& winner = weights.value_heads().winner();
    shape.value = {size_from(winner.embedding_biases()), size_from(winner.hidden_biases())};
    shape.value_heads.clear();
    for (const auto& [name, head] : heads_in(weights.value_heads())) {
        shape.value_heads.push_back(
            {name, value_count(head->error_weights()) > 0, value_count(head->categorical_biases())});
    }
    if (shape.has_moves_left()) {
        shape.moves_left = {size_from(weights.moves_left_embedding_biases()),
                            size_from(weights.moves_left_hidden_biases())};
    }
}

}  // namespace plyline::leela
