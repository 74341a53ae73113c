// The kernels at the width of the transformer: its sums and activation, and the first dense layer.
//
// A warp has one tile of columns, eight to a lane. The tile is the slowest index of each grid, so that its
// columns of the rows stay in L2, and those of one stack's first layer in L1. Only the sums are stored, as
// narrow as the rows; whoever needs the activations computes them again.
#pragma once

#include "nnue/gpu/inputs.h"
#include "nnue/model/activation.h"

namespace plyline::nnue::on_gpu {

// One lane's sums. `partners` are those that a pairwise activation multiplies them by.
struct LaneSums {
    Eight own;
    Eight partners;
};

template <typename Cell>
struct Transformer {
    const Cell* table;  // [row][stride()], with factors added, in units.
    Cell* sums;         // [view][stride()], in units.
    uint32_t columns;   // The padded width of a view's activations.
    TransformerFunction activation;
    float unit;
    QuantisationScale rounding;  // Of the activations.

    constexpr bool is_pairwise() const { return activation.is_pairwise(); }
    constexpr size_t stride() const { return is_pairwise() ? 2 * columns : columns; }
    constexpr uint32_t tiles() const { return warps_for(columns, kTileColumns); }

    PLYLINE_ON_GPU Eight widen(const gpu::Pack<Cell, 8>& cells) const {
        return pack_of<8>([&](uint32_t index) { return static_cast<float>(cells[index]) * unit; });
    }

    PLYLINE_ON_GPU LaneSums load_sums(uint32_t view, uint32_t column) const {
        const Cell* own = sums + view * stride() + column;
        return {widen(load<8>(own)), is_pairwise() ? widen(load<8>(own + columns)) : Eight{}};
    }

    PLYLINE_ON_GPU Eight activate(const LaneSums& values) const {
        return pack_of<8>([&](uint32_t index) {
            return activation(values.own[index], values.partners[index], rounding).value;
        });
    }

    // From the gradient by the activations to that by `own`.
    PLYLINE_ON_GPU gpu::Pack<gpu::Bfloat16, 8> chain(const Eight& gradients, const Eight& own,
                                                     const Eight& partners) const {
        return pack_of<8>([&](uint32_t index) {
            return gpu::Bfloat16::of(gradients[index] *
                                     activation(own[index], partners[index], rounding).derivative);
        });
    }
};

// The first dense layer, whose weights and their gradient are [stack][output][side][columns].
struct FirstLayer {
    uint32_t outputs;
    uint32_t columns;
    const float* weights;
    float* gradient;
    float* partial_outputs;  // [view][tile][output]
    const float* deltas;     // The loss's gradient by the outputs, padded: [position][delta_stride].
    size_t delta_stride;

    constexpr size_t offset(uint32_t stack, uint32_t output, uint32_t side) const {
        return ((size_t{stack} * outputs + output) * 2 + side) * columns;
    }
};

// Sums a view's rows, activates the sums, and multiplies them by the first layer of the position's stack.
template <typename Cell>
struct SparseForward {
    Inputs inputs;
    Transformer<Cell> transformer;
    FirstLayer layer;

    constexpr uint32_t warps() const { return inputs.views() * transformer.tiles(); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        const uint32_t view = warp.number % inputs.views();
        const uint32_t tile = warp.number / inputs.views();
        const RowList list = inputs.lists[view];
        const uint32_t stack = inputs.placements[view / 2].stack;
        gpu::PerLane<Eight> activations = {};
        warp.each_lane([&](uint32_t lane) {
            const uint32_t column = tile * kTileColumns + lane * kLaneColumns;
            if (column < transformer.columns) {
                LaneSums sums = {sum_rows(list, view, column), {}};
                if (transformer.is_pairwise()) {
                    sums.partners = sum_rows(list, view, transformer.columns + column);
                }
                activations[lane] = transformer.activate(sums);
            }
        });
        float* partial_outputs =
            layer.partial_outputs + (size_t{view} * transformer.tiles() + tile) * layer.outputs;
        PLYLINE_ROLLED
        for (uint32_t output = 0; output < layer.outputs; ++output) {
            const float* weights = layer.weights + layer.offset(stack, output, view % 2);
            const float total = warp.sum([&](uint32_t lane) {
                const uint32_t column = tile * kTileColumns + lane * kLaneColumns;
                return column < transformer.columns ? dot(load<8>(weights + column), activations[lane]) : 0;
            });
            warp.once([&] { partial_outputs[output] = total; });
        }
    }

    // Stores the sums too. They are 32 bits wide until then, so only the total can saturate, far outside
    // the activation's range.
    PLYLINE_ON_GPU Eight sum_rows(RowList list, uint32_t view, uint32_t column) const {
        gpu::Pack<decltype(Cell() + Cell()), 8> totals = {};
        for (uint32_t done = 0; done < list.count; done += kRowsAtOnce) {
            const auto rows = load<kRowsAtOnce>(inputs.rows + list.first + done);
            const auto cells = pack_of<kRowsAtOnce>([&](uint32_t which) {
                return load<8>(transformer.table + rows[which] * transformer.stride() + column);
            });
            totals = pack_of<8>([&](uint32_t index) {
                return totals[index] + (cells[0][index] + cells[1][index]) +
                       (cells[2][index] + cells[3][index]);
            });
        }
        const auto sums =
            pack_of<8>([&](uint32_t index) { return saturated<Cell>(static_cast<float>(totals[index])); });
        store(transformer.sums + view * transformer.stride() + column, sums);
        return transformer.widen(sums);
    }

    static PLYLINE_ON_GPU float dot(const Eight& weights, const Eight& values) {
        float total = 0;
        PLYLINE_UNROLLED
        for (uint32_t index = 0; index < kLaneColumns; ++index) {
            total += weights[index] * values[index];
        }
        return total;
    }
};

// Takes the gradient back through the first layer and the activation, to a view's sums.
template <typename Cell>
struct SumDeltas {
    Inputs inputs;
    Transformer<Cell> transformer;
    FirstLayer layer;
    gpu::Bfloat16* sum_deltas;  // Laid out as the sums are.
    float activation_gradient;  // What the loss adds to that by each of the first `real_columns` activations.
    uint32_t real_columns;

    constexpr uint32_t warps() const { return inputs.views() * transformer.tiles(); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        const uint32_t view = warp.number % inputs.views();
        const uint32_t tile = warp.number / inputs.views();
        warp.each_lane([&](uint32_t lane) {
            const uint32_t column = tile * kTileColumns + lane * kLaneColumns;
            if (column >= transformer.columns) {
                return;
            }
            const Eight gradients = activation_gradients(view, column);
            const LaneSums sums = transformer.load_sums(view, column);
            gpu::Bfloat16* target = sum_deltas + view * transformer.stride() + column;
            store(target, transformer.chain(gradients, sums.own, sums.partners));
            if (transformer.is_pairwise()) {
                store(target + transformer.columns, transformer.chain(gradients, sums.partners, sums.own));
            }
        });
    }

    PLYLINE_ON_GPU Eight activation_gradients(uint32_t view, uint32_t column) const {
        const uint32_t stack = inputs.placements[view / 2].stack;
        const float* deltas = layer.deltas + view / 2 * layer.delta_stride;
        Eight gradients = pack_of<8>(
            [&](uint32_t index) { return column + index < real_columns ? activation_gradient : 0; });
        for (uint32_t output = 0; output < layer.outputs; ++output) {
            const Eight weights = load<8>(layer.weights + layer.offset(stack, output, view % 2) + column);
            const float delta = deltas[output];
            gradients = pack_of<8>([&](uint32_t index) { return gradients[index] + delta * weights[index]; });
        }
        return gradients;
    }
};

// Adds to the first layer's gradient. A lane keeps 8 outputs by 8 columns in registers over many positions.
template <typename Cell>
struct FirstLayerGradient {
    static constexpr uint32_t kPositions = 64;
    static constexpr uint32_t kOutputs = 8;

    Inputs inputs;
    Transformer<Cell> transformer;
    FirstLayer layer;

    constexpr uint32_t groups() const { return warps_for(layer.outputs, kOutputs); }
    constexpr uint32_t chunks() const { return warps_for(inputs.positions, kPositions); }
    constexpr uint32_t warps() const { return groups() * 2 * chunks() * transformer.tiles(); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        const uint32_t first_output = warp.number % groups() * kOutputs;
        const uint32_t side = warp.number / groups() % 2;
        const uint32_t chunk = warp.number / groups() / 2 % chunks();
        const uint32_t tile = warp.number / groups() / 2 / chunks();
        warp.each_lane([&](uint32_t lane) {
            const uint32_t column = tile * kTileColumns + lane * kLaneColumns;
            if (column >= transformer.columns) {
                return;
            }
            const auto add_run = [&](uint32_t stack, uint32_t begin, uint32_t end) {
                const gpu::Pack<Eight, kOutputs> totals = products(begin, end, side, first_output, column);
                PLYLINE_UNROLLED
                for (uint32_t output = 0; output < kOutputs; ++output) {
                    if (first_output + output < layer.outputs) {
                        gpu::add_atomically(
                            layer.gradient + layer.offset(stack, first_output + output, side) + column,
                            totals[output]);
                    }
                }
            };
            for_each_stack(inputs, chunk * kPositions, kPositions, add_run);
        });
    }

    PLYLINE_ON_GPU gpu::Pack<Eight, kOutputs> products(uint32_t begin, uint32_t end, uint32_t side,
                                                       uint32_t first_output, uint32_t column) const {
        gpu::Pack<Eight, kOutputs> totals = {};
        for (uint32_t position = begin; position < end; ++position) {
            const Eight deltas = load<kOutputs>(layer.deltas + position * layer.delta_stride + first_output);
            const Eight values = transformer.activate(transformer.load_sums(2 * position + side, column));
            PLYLINE_UNROLLED
            for (uint32_t output = 0; output < kOutputs; ++output) {
                totals[output] = pack_of<8>(
                    [&](uint32_t index) { return totals[output][index] + deltas[output] * values[index]; });
            }
        }
        return totals;
    }
};

}  // namespace plyline::nnue::on_gpu
