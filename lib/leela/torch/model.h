// A Leela net of any shape on libtorch, for training and for inference. plyline-leela-nets(5) has the
// formulas.
#pragma once

#include <functional>

#include <ATen/core/Tensor.h>

#include "leela/parameters.h"
#include "train/precision.h"
#include "train/torch/uploader.h"

namespace plyline::leela {

// [sample][112][8][8], channels last, from the bytes of the bit planes and a rule-50 value for each sample.
at::Tensor input_planes(const at::Tensor& ranks, const at::Tensor& rule50);

// Each result is float32, with a row for each sample.
class Model {
public:
    using Weights = std::function<const at::Tensor&(const std::string& name)>;

    enum class Pass {
        inference,
        training,  // Batch norms use the batch's statistics, and keep a mean of them.
        repeated,  // The same once more, which must not count twice in that mean.
    };

    struct Value {
        at::Tensor logits;  // Of win, draw and loss.
        at::Tensor error;   // These two are undefined unless the head has them.
        at::Tensor bins;
    };

    Model(const Shape& shape, Weights weights, const train::Uploader& uploader);

    // From now on a training pass keeps only each block's or encoder's input. `precision` is that of the
    // autocast.
    void recompute_activations(train::Precision precision) { recomputation_ = precision; }

    // What the heads take.
    at::Tensor body(const at::Tensor& planes, Pass pass) const;

    // The 1858 logits of each of these heads, by their places in the shape.
    std::vector<at::Tensor> policies(const at::Tensor& body, std::span<const size_t> heads, Pass pass) const;
    Value value(const at::Tensor& body, size_t head, Pass pass) const;
    // In plies. The net must have that head.
    at::Tensor moves_left(const at::Tensor& body, Pass pass) const;

private:
    // What differs between the body's encoders and a policy's.
    struct EncoderKind {
        int64_t heads = 0;
        Activation ffn_activation = Activation::none;
        double alpha = 1;  // Multiplies each branch.
        double epsilon = 0;
    };

    const at::Tensor& tensor(const Layer& layer, Role role) const {
        return weights_(layer.tensor(role).name);
    }
    at::Tensor stage(const at::Tensor& input, Pass pass,
                     const std::function<at::Tensor(const at::Tensor&, Pass)>& function) const;

    at::Tensor linear(const Layer& layer, const at::Tensor& input,
                      Activation activation = Activation::none) const;
    at::Tensor layer_norm(const Layer& layer, const at::Tensor& input, double epsilon) const;
    at::Tensor convolution(const Layer& layer, const at::Tensor& input, Pass pass) const;

    at::Tensor block(const BlockLayers& layers, const at::Tensor& input, Pass pass) const;
    at::Tensor embedding(const at::Tensor& planes) const;
    at::Tensor add_branch(const Layer& output, const at::Tensor& input, const at::Tensor& hidden,
                          const EncoderKind& kind) const;
    at::Tensor ffn(const FfnLayers& layers, const at::Tensor& input, const EncoderKind& kind) const;
    at::Tensor smolgen(const SmolgenLayers& layers, const at::Tensor& input, int64_t heads) const;
    at::Tensor encoder(const EncoderLayers& layers, const at::Tensor& input, const EncoderKind& kind) const;
    at::Tensor attention_policy(const PolicyLayers& layers, at::Tensor tokens) const;
    at::Tensor hidden_layer(const HeadLayers& layers, const at::Tensor& body, Pass pass) const;

    Shape shape_;
    Layers layers_;
    Weights weights_;
    EncoderKind body_kind_;
    at::Tensor policy_offsets_;
    at::Tensor move_map_;
    std::optional<train::Precision> recomputation_;
};

}  // namespace plyline::leela
