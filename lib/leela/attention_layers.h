// The layers of a transformer and of the attention policy. plyline-leela-nets(5) has their formulas.
#pragma once

#include "leela/layer.h"
#include "leela/shape.h"

namespace plyline::leela {

// The dense embedding's code is made from the planes of the pieces in the present position.
inline constexpr size_t kPiecePlanes = 12;

// x = norm(x + alpha output(act(hidden(x))))
struct FfnLayers {
    Layer hidden;
    Layer output;
};

struct SmolgenLayers {
    Layer compress;
    Layer hidden;
    Layer output;
};

struct EncoderLayers {
    Layer query;
    Layer key;
    Layer value;
    Layer output;
    std::optional<SmolgenLayers> smolgen;
    FfnLayers ffn;
};

struct TransformerLayers {
    std::optional<Layer> position_code;  // With the FFN, this makes the dense embedding.
    std::optional<FfnLayers> ffn;
    // No products, but a number for each channel and square.
    std::optional<Layer> multiplying_gate;
    std::optional<Layer> adding_gate;
    std::vector<EncoderLayers> encoders;
    std::optional<Layer> smolgen_generator;  // For all heads of all encoders.
};

struct PolicyLayers {
    std::optional<Layer> embedding;  // In place of the one that the heads share.
    std::vector<EncoderLayers> encoders;
    Layer query;
    Layer key;
    Layer promotion;
};

struct Layers;

// Gives the net the shape's transformer with its embedding and heads, and its attention policy.
void add_attention_layers(const Shape& shape, Layers& layers);

}  // namespace plyline::leela
