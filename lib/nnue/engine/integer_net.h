// An NNUE as an engine holds it: integer weights, and the constants of its arithmetic.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/page_buffer.h"
#include "nnue/shape.h"

namespace plyline::nnue {

struct IntegerLayer {
    std::vector<int16_t> weights;  // [stacks][outputs][inputs], within IntegerTypes::layer_weight.
    std::vector<int32_t> biases;   // [stacks][outputs], within IntegerTypes::layer_bias.
};

struct IntegerNet {
    // All zero.
    explicit IntegerNet(Shape net_shape);

    Shape shape;
    std::string description;
    PageBuffer<int16_t> transformer_weights;  // [rows][width]
    std::vector<int16_t> transformer_biases;  // [width]
    std::vector<int32_t> psqt_weights;        // [rows][stacks], or empty.
    std::vector<IntegerLayer> layers;
};

// The bits of the signed integers that a shape's file keeps its dense layers in.
struct IntegerTypes {
    int layer_weight;
    int layer_bias;
};

IntegerTypes integer_types(const Shape& shape);

// What a shape's scales come to in integer arithmetic.
struct FixedPoint {
    struct Layer {
        int shift;           // From a sum to an activation.
        int square_shift;    // From a sum's square to an activation.
        int64_t sum_of_one;  // The sum that stands for 1.
    };

    explicit FixedPoint(const Shape& shape);

    // A layer's skipping output, in the units of the last layer's sum.
    int64_t skip_term(size_t layer, int64_t sum) const {
        return sum * layers.back().sum_of_one / layers[layer].sum_of_one;
    }

    // The engine's value for the last layer's sum.
    int32_t value_of(int64_t sum) const {
        return static_cast<int32_t>(sum * score_scale / layers.back().sum_of_one);
    }

    int16_t one;        // The activation that stands for 1.
    int product_shift;  // From a product of two activations to an activation.
    int64_t score_scale;
    std::vector<Layer> layers;
};

// Engines for clipped_squared nets multiply an activation by a weight in 16 bits. These weights break that.
size_t count_weights_too_wide(const IntegerNet& net);

}  // namespace plyline::nnue
