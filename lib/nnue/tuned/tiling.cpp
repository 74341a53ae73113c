#include "nnue/tuned/tiling.h"

#include <algorithm>

#include "core/bytes.h"
#include "nnue/sparse_batch.h"

namespace plyline::nnue::tuned {
namespace {

using StretchVisitor = std::function<void(size_t, size_t, size_t)>;

size_t activated_tile_width(const Shape& shape) {
    return shape.activation == Activation::pairwise ? kTileWidth / 2 : kTileWidth;
}

void visit_transformer(const Shape& shape, size_t rows, const StretchVisitor& visit) {
    const size_t part_width = shape.activated_width();
    const size_t step = activated_tile_width(shape);
    for (size_t row = 0; row < rows; ++row) {
        for (size_t part = 0; part < shape.width / part_width; ++part) {
            for (size_t column = 0; column < part_width; column += step) {
                visit(row * shape.width + part * part_width + column,
                      (column / step * rows + row) * kTileWidth + part * step,
                      std::min(step, part_width - column));
            }
        }
    }
}

void visit_matrices(const Shape& shape, size_t layer, size_t stacks, const StretchVisitor& visit) {
    const MatrixSet set = matrix_set(shape, layer);
    const size_t inputs = shape.layers[layer].inputs;
    const size_t side_inputs = layer == 0 ? inputs / kPerspectives : inputs;
    for (size_t row = 0; row < stacks * set.outputs; ++row) {
        size_t matrix = row / set.outputs * set.per_stack;
        for (size_t side_start = 0; side_start < inputs; side_start += side_inputs) {
            for (size_t input = 0; input < side_inputs; input += set.padded_inputs) {
                visit(row * inputs + side_start + input,
                      matrix * set.matrix_size() + row % set.outputs * set.padded_inputs,
                      std::min(set.padded_inputs, side_inputs - input));
                ++matrix;
            }
        }
    }
}

size_t stacks_in(const Shape& shape, const Parameter& parameter) {
    return parameter.role == Role::layer_weight || parameter.role == Role::layer_bias ? shape.stacks : 1;
}

}  // namespace

size_t tile_count(const Shape& shape) {
    return divide_up(shape.width, kTileWidth);
}

MatrixSet matrix_set(const Shape& shape, size_t layer) {
    const DenseLayer& dense = shape.layers[layer];
    return {.per_stack = layer == 0 ? kPerspectives * tile_count(shape) : 1,
            .outputs = dense.outputs,
            .padded_outputs = round_up(dense.outputs, kLine),
            .padded_inputs = layer == 0 ? activated_tile_width(shape) : round_up(dense.inputs, kLine)};
}

size_t tiled_size(const Shape& shape, const Parameter& parameter) {
    const MatrixSet set = matrix_set(shape, parameter.layer);
    switch (parameter.role) {
        case Role::transformer_weight:
        case Role::transformer_factor:
        case Role::transformer_bias:
        case Role::relation_weight:
            return parameter.tensor.size() / shape.width * tile_count(shape) * kTileWidth;
        case Role::layer_weight:
        case Role::shared_weight:
            return stacks_in(shape, parameter) * set.per_stack * set.matrix_size();
        case Role::layer_bias:
        case Role::shared_bias:
            return stacks_in(shape, parameter) * set.padded_outputs;
        case Role::psqt_weight:
        case Role::psqt_factor:
        case Role::relation_psqt:
            break;
    }
    return round_up(parameter.tensor.size(), kLine);
}

void for_each_stretch(const Shape& shape, const Parameter& parameter, const StretchVisitor& visit) {
    const MatrixSet set = matrix_set(shape, parameter.layer);
    switch (parameter.role) {
        case Role::transformer_weight:
        case Role::transformer_factor:
        case Role::transformer_bias:
        case Role::relation_weight:
            visit_transformer(shape, parameter.tensor.size() / shape.width, visit);
            break;
        case Role::layer_weight:
        case Role::shared_weight:
            visit_matrices(shape, parameter.layer, stacks_in(shape, parameter), visit);
            break;
        case Role::layer_bias:
        case Role::shared_bias:
            for (size_t stack = 0; stack < stacks_in(shape, parameter); ++stack) {
                visit(stack * set.outputs, stack * set.padded_outputs, set.outputs);
            }
            break;
        case Role::psqt_weight:
        case Role::psqt_factor:
        case Role::relation_psqt:
            visit(0, 0, parameter.tensor.size());
            break;
    }
}

}  // namespace plyline::nnue::tuned
