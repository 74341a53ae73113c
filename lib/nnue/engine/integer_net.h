// An NNUE as an engine holds it: the numbers of its file, with factors and shared parts added in.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/page_buffer.h"
#include "nnue/description/shape.h"

namespace plyline::nnue {

// A tensor that the file keeps as f32 is among the floats, and its integers are empty.
struct IntegerLayer {
    std::vector<int32_t> weights;  // [stacks][outputs][inputs]
    std::vector<int32_t> biases;   // [stacks][outputs]
    std::vector<float> float_weights;
    std::vector<float> float_biases;

    bool operator==(const IntegerLayer&) const = default;
};

// Every integer fits the type that the quantisation gives its tensor. What the shape lacks is empty.
struct IntegerNet {
    // All zero.
    explicit IntegerNet(Shape net_shape);

    Shape shape;
    std::string description;
    std::string padding;                      // As in train::Weights.
    PageBuffer<int16_t> transformer_weights;  // [rows][width]
    PageBuffer<int16_t> relation_weights;     // [relation rows][width]
    std::vector<int16_t> transformer_biases;  // [width]
    std::vector<int32_t> psqt_weights;        // [rows][stacks]
    std::vector<int32_t> relation_psqt;       // [relation rows][stacks]
    std::vector<IntegerLayer> layers;
};

// Calls visit(span) with a tensor's numbers, unless it is a factor or a shared part.
template <typename Net, typename Visit>
void visit_tensor(Net& net, Role role, size_t layer, const Visit& visit) {
    const auto visit_either = [&](auto& integers, auto& floats) {
        floats.empty() ? visit(std::span(integers)) : visit(std::span(floats));
    };
    switch (role) {
        case Role::transformer_weight:
            visit(net.transformer_weights.span());
            break;
        case Role::relation_weight:
            visit(net.relation_weights.span());
            break;
        case Role::transformer_bias:
            visit(std::span(net.transformer_biases));
            break;
        case Role::psqt_weight:
            visit(std::span(net.psqt_weights));
            break;
        case Role::relation_psqt:
            visit(std::span(net.relation_psqt));
            break;
        case Role::layer_weight:
            visit_either(net.layers[layer].weights, net.layers[layer].float_weights);
            break;
        case Role::layer_bias:
            visit_either(net.layers[layer].biases, net.layers[layer].float_biases);
            break;
        case Role::transformer_factor:
        case Role::psqt_factor:
        case Role::shared_weight:
        case Role::shared_bias:
            break;
    }
}

}  // namespace plyline::nnue
