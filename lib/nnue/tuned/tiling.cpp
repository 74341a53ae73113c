#include "nnue/tuned/tiling.h"

#include <algorithm>

#include "core/bytes.h"

namespace plyline::nnue::tuned {
namespace {

using train::StretchVisitor;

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
    const size_t inputs = shape.head.layers[layer].inputs;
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

}  // namespace

size_t tile_count(const Shape& shape) {
    return divide_up(shape.width, kTileWidth);
}

MatrixSet matrix_set(const Shape& shape, size_t layer) {
    const DenseLayer& dense = shape.head.layers[layer];
    return {.per_stack = layer == 0 ? kPerspectives * tile_count(shape) : 1,
            .outputs = dense.outputs,
            .padded_outputs = round_up(dense.outputs, kLine),
            .padded_inputs = layer == 0 ? activated_tile_width(shape) : round_up(dense.inputs, kLine)};
}

train::Layout tiled_layout(const Shape& shape, const Parameter& parameter) {
    const MatrixSet set = matrix_set(shape, parameter.layer);
    const size_t stacks =
        parameter.role == Role::layer_weight || parameter.role == Role::layer_bias ? shape.stacks : 1;
    if (is_summed(parameter.role)) {
        const size_t rows = parameter.tensor.size() / shape.width;
        return {rows * tile_count(shape) * kTileWidth,
                std::bind_front(visit_transformer, std::cref(shape), rows)};
    }
    if (is_matrix(parameter.role)) {
        return {stacks * set.per_stack * set.matrix_size(),
                std::bind_front(visit_matrices, std::cref(shape), parameter.layer, stacks)};
    }
    return is_dense(parameter.role) ? train::strided_layout(stacks * set.padded_outputs,
                                                            {stacks, set.outputs}, {set.padded_outputs, 1})
                                    : train::plain_layout(parameter.tensor, kLine);
}

}  // namespace plyline::nnue::tuned
