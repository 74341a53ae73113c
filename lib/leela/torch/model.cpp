#include "leela/torch/model.h"

#include <cmath>

#include <ATen/ops/batch_norm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/layer_norm.h>

#include "leela/planes.h"
#include "leela/policy_map.h"
#include "leela/torch/token_operators.h"
#include "train/torch/autocast.h"
#include "train/torch/own_gradient.h"

namespace plyline::leela {
namespace {

using at::Tensor;
using train::HostArray;

constexpr int64_t kTokens = kSquares;
// lc0's, for the layer norms of the dense embedding's nets and of smolgen, and for all others.
constexpr double kLargeEpsilon = 1e-3;
constexpr double kSmallEpsilon = 1e-6;

// The map embedding's code: -1 for the square itself, and 1 where a queen or a knight could go from it.
std::vector<float> move_map() {
    std::vector<float> code(kSquares * kSquares);
    for (const chess::Square from : chess::SquaresOf(~chess::Bitboard{0})) {
        for (const chess::Square to :
             chess::SquaresOf(chess::queen_attacks(from, 0) | chess::knight_attacks(from))) {
            code[kSquares * index_of(from) + index_of(to)] = 1;
        }
        code[(kSquares + 1) * index_of(from)] = -1;
    }
    return code;
}

// [sample][square][channel], from [sample][channel][rank][file].
Tensor tokens_of(const Tensor& boards) {
    return boards.flatten(2).transpose(1, 2);
}

}  // namespace

Tensor input_planes(const Tensor& ranks, const Tensor& rule50) {
    Tensor planes = train::unpack_bits(ranks.view({-1, kInputPlanes, 8}))
                        .to(at::kFloat, false, false, at::MemoryFormat::ChannelsLast);
    planes.select(1, kRule50Plane).mul_(rule50.view({-1, 1, 1}));
    return planes;
}

Model::Model(const Shape& shape, Weights weights, const train::Uploader& uploader)
    : shape_(shape), layers_(layers_of(shape)), weights_(std::move(weights)) {
    const auto [offsets, map] = uploader.send(
        HostArray(shape.attention_policy ? attention_policy_offsets() : policy_head_offsets(), at::kShort),
        HostArray(move_map(), at::kFloat));
    policy_offsets_ = offsets.to(at::kLong);
    move_map_ = map.view({1, kTokens, kTokens});
    if (const std::optional<TransformerShape>& body = shape.transformer) {
        body_kind_ = {.heads = static_cast<int64_t>(body->encoder.heads),
                      .ffn_activation = body->ffn_activation,
                      .alpha = std::pow(2 * static_cast<double>(body->encoder.layers), -0.25),
                      .epsilon = body->has_dense_embedding() ? kLargeEpsilon : kSmallEpsilon};
    }
}

Tensor Model::body(const Tensor& planes, Pass pass) const {
    if (layers_.transformer) {
        Tensor tokens = embedding(planes);
        for (const EncoderLayers& layers : layers_.transformer->encoders) {
            tokens = stage(tokens, pass, [this, &layers](const Tensor& input, Pass) {
                return encoder(layers, input, body_kind_);
            });
        }
        return tokens;
    }
    Tensor tower = activated(convolution(layers_.stem, planes, pass), shape_.activation);
    for (const BlockLayers& layers : layers_.blocks) {
        tower = stage(tower, pass,
                      [this, &layers](const Tensor& input, Pass now) { return block(layers, input, now); });
    }
    return tower;
}

std::vector<Tensor> Model::policies(const Tensor& body, std::span<const size_t> heads, Pass pass) const {
    const auto gathered = [&](const Tensor& logits) {
        return logits.flatten(1).index_select(1, policy_offsets_).to(at::kFloat);
    };
    if (!shape_.attention_policy) {
        const Tensor hidden = activated(convolution(layers_.policy_hidden, body, pass), shape_.activation);
        return {gathered(convolution(layers_.policy_output, hidden, pass))};
    }
    const Tensor tokens = shape_.transformer ? body : tokens_of(body);
    const Activation activation = shape_.transformer ? shape_.activation : Activation::selu;
    Tensor shared;
    std::vector<Tensor> logits;
    for (const size_t head : heads) {
        const PolicyLayers& layers = layers_.policies.at(head);
        if (!layers.embedding && !shared.defined()) {
            shared = linear(layers_.policy_hidden, tokens, activation);
        }
        logits.push_back(gathered(attention_policy(
            layers, layers.embedding ? linear(*layers.embedding, tokens, activation) : shared)));
    }
    return logits;
}

Model::Value Model::value(const Tensor& body, size_t head, Pass pass) const {
    const ValueLayers& layers = layers_.value_head(head);
    const Tensor hidden = hidden_layer(layers, body, pass);
    return {linear(layers.output, hidden).to(at::kFloat),
            layers.error ? linear(*layers.error, hidden).to(at::kFloat).sigmoid().squeeze(1) : Tensor(),
            layers.categorical ? linear(*layers.categorical, hidden).to(at::kFloat) : Tensor()};
}

Tensor Model::moves_left(const Tensor& body, Pass pass) const {
    return linear(layers_.moves_left->output, hidden_layer(*layers_.moves_left, body, pass))
        .to(at::kFloat)
        .relu();
}

Tensor Model::stage(const Tensor& input, Pass pass,
                    const std::function<Tensor(const Tensor&, Pass)>& function) const {
    if (pass != Pass::training || !recomputation_) {
        return function(input, pass);
    }
    return train::recomputed(input,
                             [function, precision = *recomputation_](const Tensor& kept, bool is_repeated) {
                                 const train::Autocast autocast(kept.device(), precision);
                                 return function(kept, is_repeated ? Pass::repeated : Pass::training);
                             });
}

Tensor Model::linear(const Layer& layer, const Tensor& input, Activation activation) const {
    return activated_linear(input, tensor(layer, Role::matrix),
                            layer.has_bias() ? tensor(layer, Role::bias) : Tensor(), activation);
}

Tensor Model::layer_norm(const Layer& layer, const Tensor& input, double epsilon) const {
    return at::layer_norm(input, {input.size(-1)}, tensor(layer, Role::norm_scale),
                          tensor(layer, Role::norm_shift), epsilon);
}

Tensor Model::convolution(const Layer& layer, const Tensor& input, Pass pass) const {
    Tensor raw = at::conv2d(input, tensor(layer, Role::kernel),
                            layer.has_bias() ? tensor(layer, Role::bias) : Tensor(), 1,
                            static_cast<int64_t>(layer.side / 2));
    if (layer.finish != Finish::norm) {
        return raw;
    }
    return at::batch_norm(raw, tensor(layer, Role::norm_scale), tensor(layer, Role::norm_shift),
                          tensor(layer, Role::norm_mean), tensor(layer, Role::norm_variance),
                          pass != Pass::inference, pass == Pass::repeated ? 0 : kNormMomentum, kNormEpsilon,
                          /*cudnn_enabled=*/true);
}

Tensor Model::block(const BlockLayers& layers, const Tensor& input, Pass pass) const {
    Tensor branch = convolution(layers.second,
                                activated(convolution(layers.first, input, pass), shape_.activation), pass);
    if (layers.squeeze) {
        const Tensor squeezed = linear(*layers.squeeze, branch.mean({2, 3}), shape_.activation);
        const auto halves = linear(*layers.excite, squeezed).unsqueeze(2).unsqueeze(3).chunk(2, 1);
        branch = branch.mul(halves[0].sigmoid()).add_(halves[1]);
    }
    return activated(input.add(branch), shape_.activation);
}

Tensor Model::embedding(const Tensor& planes) const {
    const TransformerLayers& layers = *layers_.transformer;
    const int64_t samples = planes.size(0);
    Tensor tokens = tokens_of(planes);
    const Tensor code = layers.position_code
                            ? linear(*layers.position_code, tokens.narrow(2, 0, kPiecePlanes).flatten(1))
                                  .view({samples, kTokens, -1})
                            : move_map_.expand({samples, kTokens, kTokens});
    tokens = linear(layers_.stem, at::cat({tokens, code}, 2), shape_.activation);
    if (layers.position_code) {
        tokens = layer_norm(layers_.stem, tokens, kLargeEpsilon);
    }
    if (layers.multiplying_gate) {
        const auto gate = [&](const Layer& layer) { return tensor(layer, Role::matrix).t().contiguous(); };
        tokens = gate(*layers.adding_gate).addcmul(tokens, gate(*layers.multiplying_gate));
    }
    return layers.ffn ? ffn(*layers.ffn, tokens, body_kind_) : tokens;
}

Tensor Model::add_branch(const Layer& output, const Tensor& input, const Tensor& hidden,
                         const EncoderKind& kind) const {
    return normalised_sum(
        input, linear(output, hidden),
        {tensor(output, Role::norm_scale), tensor(output, Role::norm_shift), kind.epsilon, kind.alpha});
}

Tensor Model::ffn(const FfnLayers& layers, const Tensor& input, const EncoderKind& kind) const {
    return add_branch(layers.output, input, linear(layers.hidden, input, kind.ffn_activation), kind);
}

Tensor Model::smolgen(const SmolgenLayers& layers, const Tensor& input, int64_t heads) const {
    Tensor summary = linear(layers.compress, input).flatten(1);
    for (const Layer* layer : {&layers.hidden, &layers.output}) {
        summary = layer_norm(*layer, linear(*layer, summary, shape_.transformer->smolgen->activation),
                             kLargeEpsilon);
    }
    return linear(*layers_.transformer->smolgen_generator, summary.view({input.size(0), heads, -1}))
        .view({input.size(0), heads, kTokens, kTokens});
}

Tensor Model::encoder(const EncoderLayers& layers, const Tensor& input, const EncoderKind& kind) const {
    const Tensor factor = train::Autocast::cast(input);
    const Tensor bias = layers.smolgen ? smolgen(*layers.smolgen, factor, kind.heads) : Tensor();
    const Tensor queries = linear(layers.query, factor);
    const Tensor keys = linear(layers.key, factor);
    const Tensor values = linear(layers.value, factor);
    const Tensor attended = attention(queries, keys, values, bias, kind.heads);
    return ffn(layers.ffn, add_branch(layers.output, input, attended, kind), kind);
}

// The 64 x 64 logits of plain moves, and then the 8 x 8 x 3 of promotions.
Tensor Model::attention_policy(const PolicyLayers& layers, Tensor tokens) const {
    constexpr int64_t kFiles = 8;
    constexpr int64_t kSeventhRank = 48;
    constexpr int64_t kEighthRank = 56;
    const EncoderKind kind = {
        .heads = static_cast<int64_t>(shape_.attention_policy->encoder.heads),
        .ffn_activation = shape_.transformer ? body_kind_.ffn_activation : Activation::selu,
        .epsilon = kSmallEpsilon};
    for (const EncoderLayers& one : layers.encoders) {
        tokens = encoder(one, tokens, kind);
    }
    const Tensor keys = linear(layers.key, tokens);
    const Tensor plain =
        linear(layers.query, tokens).bmm(keys.transpose(1, 2)).div(std::sqrt(layers.key.outputs));
    const Tensor offsets = linear(layers.promotion, keys.narrow(1, kEighthRank, kFiles));
    const Tensor promotions = plain.narrow(1, kSeventhRank, kFiles)
                                  .narrow(2, kEighthRank, kFiles)
                                  .unsqueeze(3)
                                  .add(offsets.narrow(2, 0, 3).add(offsets.narrow(2, 3, 1)).unsqueeze(1));
    return at::cat({plain.flatten(1), promotions.flatten(1)}, 1);
}

Tensor Model::hidden_layer(const HeadLayers& layers, const Tensor& body, Pass pass) const {
    const Tensor squares = shape_.transformer
                               ? linear(layers.convolution, body, shape_.activation)
                               : activated(convolution(layers.convolution, body, pass), shape_.activation);
    return linear(layers.hidden, squares.flatten(1), shape_.activation);
}

}  // namespace plyline::leela
