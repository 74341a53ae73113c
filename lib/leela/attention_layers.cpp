#include "leela/attention_layers.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "leela/objective.h"
#include "leela/parameters.h"
#include "leela/planes.h"

namespace plyline::leela {
namespace {

// Of variance 1 / fan-in, as lczero-training has it from Flax.
Layer token_layer(std::string name, size_t inputs, size_t outputs, Finish finish = Finish::bias) {
    return {.name = std::move(name),
            .inputs = inputs,
            .outputs = outputs,
            .finish = finish,
            .start = Start::truncated,
            .initial_deviation = 1 / std::sqrt(static_cast<double>(inputs))};
}

// DeepNorm's smaller start, for what lies on the way through a residual branch.
Layer branch_layer(Layer layer, size_t depth) {
    const double beta = std::pow(8 * static_cast<double>(depth), -0.25);
    layer.initial_deviation = std::sqrt(2 * beta / static_cast<double>(layer.inputs + layer.outputs));
    return layer;
}

FfnLayers ffn_layers(const std::string& prefix, size_t width, size_t hidden, size_t depth) {
    return {branch_layer(token_layer(prefix + "ffn.hidden", width, hidden), depth),
            branch_layer(token_layer(prefix + "ffn.output", hidden, width, Finish::layer_norm), depth)};
}

std::vector<EncoderLayers> encoder_layers(const std::string& name, const EncoderShape& shape, size_t width,
                                          const std::optional<SmolgenShape>& smolgen) {
    std::vector<EncoderLayers> encoders;
    for (size_t index = 0; index < shape.layers; ++index) {
        const std::string prefix = fmt::format("{}.{}.", name, index);
        encoders.push_back(
            {.query = token_layer(prefix + "query", width, shape.qkv),
             .key = token_layer(prefix + "key", width, shape.qkv),
             .value = branch_layer(token_layer(prefix + "value", width, shape.qkv), shape.layers),
             .output = branch_layer(token_layer(prefix + "output", shape.qkv, width, Finish::layer_norm),
                                    shape.layers),
             .ffn = ffn_layers(prefix, width, shape.ffn, shape.layers)});
        if (smolgen) {
            encoders.back().smolgen = {
                token_layer(prefix + "smolgen.compress", width, smolgen->channels, Finish::none),
                token_layer(prefix + "smolgen.hidden", kSquares * smolgen->channels, smolgen->hidden,
                            Finish::layer_norm),
                token_layer(prefix + "smolgen.output", smolgen->hidden, shape.heads * smolgen->generator,
                            Finish::layer_norm)};
        }
    }
    return encoders;
}

TransformerLayers transformer_layers(const TransformerShape& shape) {
    TransformerLayers layers = {.encoders =
                                    encoder_layers("encoders", shape.encoder, shape.width, shape.smolgen)};
    if (shape.has_dense_embedding()) {
        layers.position_code =
            token_layer("embedding.code", kSquares * kPiecePlanes, kSquares * shape.position_code);
        layers.ffn = ffn_layers("embedding.", shape.width, shape.embedding_ffn, shape.encoder.layers);
    }
    if (shape.has_gates) {
        const auto gate = [&](const char* name, Start start) {
            return Layer{.name = name, .inputs = kSquares, .outputs = shape.width, .start = start};
        };
        layers.multiplying_gate = gate("embedding.multiplying_gate", Start::ones);
        layers.adding_gate = gate("embedding.adding_gate", Start::zeros);
    }
    if (shape.smolgen) {
        layers.smolgen_generator =
            token_layer("smolgen.generator", shape.smolgen->generator, kSquares * kSquares, Finish::none);
    }
    return layers;
}

HeadLayers token_head_layers(const std::string& prefix, size_t width, const HeadShape& head, size_t outputs) {
    return {token_layer(prefix + "embedding", width, head.channels),
            token_layer(prefix + "hidden", kSquares * head.channels, head.hidden),
            token_layer(prefix + "output", head.hidden, outputs)};
}

ValueLayers value_layers(const Shape& shape, const ValueHeadShape& head) {
    const std::string prefix = fmt::format("value.{}.", head.name);
    ValueLayers layers = {token_head_layers(prefix, shape.transformer->width, shape.value, kValueOutputs)};
    if (head.has_error) {
        layers.error = token_layer(prefix + "error", shape.value.hidden, 1);
    }
    if (head.bins > 0) {
        layers.categorical = token_layer(prefix + "categorical", shape.value.hidden, head.bins);
    }
    return layers;
}

void add_policy_layers(const AttentionPolicyShape& shape, size_t inputs, Layers& layers) {
    constexpr size_t kPromotionRows = 4;
    if (!std::ranges::all_of(shape.heads, &PolicyHeadShape::has_own_embedding)) {
        layers.policy_hidden = token_layer("policy.embedding", inputs, shape.width);
    }
    for (const PolicyHeadShape& head : shape.heads) {
        const std::string prefix = fmt::format("policy.{}.", head.name);
        layers.policies.push_back(
            {.encoders = encoder_layers(prefix + "encoders", shape.encoder, shape.width, {}),
             .query = token_layer(prefix + "query", shape.width, head.qk),
             .key = token_layer(prefix + "key", shape.width, head.qk),
             .promotion = token_layer(prefix + "promotion", head.qk, kPromotionRows, Finish::none)});
        if (head.has_own_embedding) {
            layers.policies.back().embedding = token_layer(prefix + "embedding", inputs, shape.width);
        }
    }
}

}  // namespace

void add_attention_layers(const Shape& shape, Layers& layers) {
    const std::optional<TransformerShape>& body = shape.transformer;
    if (shape.attention_policy) {
        add_policy_layers(*shape.attention_policy, body ? body->width : shape.filters, layers);
    }
    if (!body) {
        return;
    }
    const bool is_dense = body->has_dense_embedding();
    layers.stem = token_layer("embedding", kInputPlanes + (is_dense ? body->position_code : kSquares),
                              body->width, is_dense ? Finish::layer_norm : Finish::bias);
    layers.transformer = transformer_layers(*body);
    layers.value = value_layers(shape, shape.value_heads.front());
    for (const ValueHeadShape& head : std::span(shape.value_heads).subspan(1)) {
        layers.other_values.push_back(value_layers(shape, head));
    }
    if (shape.has_moves_left()) {
        layers.moves_left = token_head_layers("moves_left.", body->width, shape.moves_left, 1);
        // From 0, some seeds would start below the ReLU in nearly every position, and never learn.
        layers.moves_left->output.initial_bias = kPliesPerLossUnit;
    }
}

}  // namespace plyline::leela
