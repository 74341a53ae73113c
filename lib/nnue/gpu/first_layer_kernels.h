// The first dense layer, forward and back. As for the sums, a warp has one tile of columns. It takes several
// positions at once, so that each weight that it loads serves them all.
#pragma once

#include "nnue/gpu/transformer_kernels.h"

namespace plyline::nnue::on_gpu {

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

inline constexpr uint32_t kPositionsAtOnce = 4;

// One side and tile of up to kPositionsAtOnce positions with one stack.
struct ViewGroup {
    uint32_t stack;
    uint32_t begin;
    uint32_t end;
    uint32_t side;
    uint32_t tile;

    static constexpr uint32_t count(const Inputs& inputs, uint32_t tiles) {
        return 2 * warps_for(inputs.positions, kPositionsAtOnce) * tiles;
    }

    // Where a stack ends among its positions, a warp has several groups.
    template <typename Visit>
    static PLYLINE_ON_GPU void for_each(const Inputs& inputs, Warp warp, const Visit& visit) {
        const uint32_t number = warp.number % count(inputs, 1);
        for_each_stack(inputs, number / 2 * kPositionsAtOnce, kPositionsAtOnce,
                       [&](uint32_t stack, uint32_t begin, uint32_t end) {
                           visit(ViewGroup{stack, begin, end, number % 2, warp.number / count(inputs, 1)});
                       });
    }

    constexpr bool has(uint32_t which) const { return begin + which < end; }
    // The first stands in for those that it does not have.
    constexpr uint32_t position(uint32_t which) const { return has(which) ? begin + which : begin; }
    constexpr uint32_t view(uint32_t which) const { return 2 * position(which) + side; }
    constexpr uint32_t column(uint32_t lane) const { return tile * kTileColumns + lane * kLaneColumns; }
};

// Activates the sums, and multiplies them by the layer of their position's stack.
template <typename Cell>
struct FirstLayerForward {
    static constexpr uint32_t kOutputs = kLanes / kPositionsAtOnce;
    using Activations = gpu::Pack<Eight, kPositionsAtOnce>;

    Inputs inputs;
    Transformer<Cell> transformer;
    FirstLayer layer;

    constexpr uint32_t warps() const { return ViewGroup::count(inputs, transformer.tiles()); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        ViewGroup::for_each(inputs, warp, [&](const ViewGroup& group) { multiply(warp, group); });
    }

    PLYLINE_ON_GPU void multiply(Warp warp, const ViewGroup& group) const {
        gpu::PerLane<Activations> activations = {};
        warp.each_lane([&](uint32_t lane) {
            if (group.column(lane) < transformer.columns) {
                activations[lane] = pack_of<kPositionsAtOnce>([&](uint32_t which) {
                    return transformer.activate(transformer.load_sums(group.view(which), group.column(lane)));
                });
            }
        });
        PLYLINE_ROLLED
        for (uint32_t first_output = 0; first_output < layer.outputs; first_output += kOutputs) {
            gpu::PerLane<gpu::Pack<float, kLanes>> terms = {};
            warp.each_lane([&](uint32_t lane) {
                if (group.column(lane) < transformer.columns) {
                    terms[lane] = products(group, first_output, group.column(lane), activations[lane]);
                }
            });
            gpu::PerLane<float> totals = warp.sum_each(terms);
            warp.each_lane([&](uint32_t lane) {
                const uint32_t output = first_output + lane % kOutputs;
                const size_t part = size_t{group.view(lane / kOutputs)} * transformer.tiles() + group.tile;
                if (group.has(lane / kOutputs) && output < layer.outputs) {
                    layer.partial_outputs[part * layer.outputs + output] = totals[lane];
                }
            });
        }
    }

    // [position][output]. The first output stands in for those beyond the last.
    PLYLINE_ON_GPU gpu::Pack<float, kLanes> products(const ViewGroup& group, uint32_t first_output,
                                                     uint32_t column, const Activations& values) const {
        gpu::Pack<float, kLanes> terms = {};
        const uint32_t outputs = layer.outputs == 1 ? 1 : kOutputs;
        PLYLINE_UNROLLED
        for (uint32_t offset = 0; offset < kOutputs; ++offset) {
            if (offset >= outputs) {
                break;
            }
            const uint32_t output = first_output + offset < layer.outputs ? first_output + offset : 0;
            const Eight weights =
                load<8>(layer.weights + layer.offset(group.stack, output, group.side) + column);
            PLYLINE_UNROLLED
            for (uint32_t item = 0; item < kPositionsAtOnce * kLaneColumns; ++item) {
                terms[item / kLaneColumns * kOutputs + offset] +=
                    weights[item % kLaneColumns] * values[item / kLaneColumns][item % kLaneColumns];
            }
        }
        return terms;
    }
};

// Takes the gradient back through the layer and the activation, to the sums.
template <typename Cell>
struct SumDeltas {
    Inputs inputs;
    Transformer<Cell> transformer;
    FirstLayer layer;
    gpu::Bfloat16* sum_deltas;  // Laid out as the sums are.
    float activation_gradient;  // What the loss adds to that by each of the first `real_columns` activations.
    uint32_t real_columns;

    constexpr uint32_t warps() const { return ViewGroup::count(inputs, transformer.tiles()); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        ViewGroup::for_each(inputs, warp, [&](const ViewGroup& group) {
            warp.each_lane([&](uint32_t lane) {
                if (group.column(lane) < transformer.columns) {
                    write_deltas(group, group.column(lane));
                }
            });
        });
    }

    PLYLINE_ON_GPU void write_deltas(const ViewGroup& group, uint32_t column) const {
        const auto gradients = activation_gradients(group, column);
        PLYLINE_UNROLLED
        for (uint32_t which = 0; which < kPositionsAtOnce; ++which) {
            if (!group.has(which)) {
                break;
            }
            const LaneSums sums = transformer.load_sums(group.view(which), column);
            gpu::Bfloat16* target = sum_deltas + group.view(which) * transformer.stride() + column;
            store(target, transformer.chain(gradients[which], sums.own, sums.partners));
            if (transformer.is_pairwise()) {
                store(target + transformer.columns,
                      transformer.chain(gradients[which], sums.partners, sums.own));
            }
        }
    }

    PLYLINE_ON_GPU gpu::Pack<Eight, kPositionsAtOnce> activation_gradients(const ViewGroup& group,
                                                                           uint32_t column) const {
        const Eight direct = pack_of<8>(
            [&](uint32_t index) { return column + index < real_columns ? activation_gradient : 0; });
        auto gradients = pack_of<kPositionsAtOnce>([&](uint32_t /*which*/) { return direct; });
        for (uint32_t output = 0; output < layer.outputs; ++output) {
            const Eight weights =
                load<8>(layer.weights + layer.offset(group.stack, output, group.side) + column);
            gradients = pack_of<kPositionsAtOnce>([&](uint32_t which) {
                const float delta = layer.deltas[group.position(which) * layer.delta_stride + output];
                return pack_of<8>(
                    [&](uint32_t index) { return gradients[which][index] + delta * weights[index]; });
            });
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
