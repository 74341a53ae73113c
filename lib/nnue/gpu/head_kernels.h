// The kernels of the narrow part of an NNUE: from the first layer's outputs to the loss, and back.
//
// Each position has the two lines of the head's program, and uses only its own stack's weights, which stay in
// L1 because neighbouring positions share them.
#pragma once

#include "nnue/gpu/inputs.h"
#include "nnue/model/head.h"

namespace plyline::nnue::on_gpu {

// With its layer, if it is affine.
struct HeadStep : HeadProgram::Step {
    const float* weights = nullptr;  // [stack][output][padded_inputs]
    const float* biases = nullptr;   // [stack][padded_outputs]. Null if it has none.
    float* weight_gradient = nullptr;
    float* bias_gradient = nullptr;
    uint32_t inputs = 0;  // 0 for the first layer, whose products are the transformer kernels' work.
    uint32_t padded_inputs = 0;
    uint32_t padded_outputs = 0;

    constexpr size_t weights_of(uint32_t stack, uint32_t output) const {
        return (size_t{stack} * width + output) * padded_inputs;
    }
};

struct Psqt {
    const float* table;  // [row][stride], in units. Null if the net has none.
    float* gradient;
    uint32_t stride;
    float unit;
};

struct Lines {
    float* values;
    uint32_t width;

    constexpr float* of(uint32_t position) const { return values + size_t{position} * 2 * width; }
    constexpr float* gradients_of(uint32_t position) const { return of(position) + width; }
};

// A warp takes one position forward to its loss and, if it trains, back to the first layer's deltas.
struct Head {
    Inputs inputs;
    const float* partial_outputs;  // Of the first layer: [position][partial_count][output].
    uint32_t partial_count;
    const HeadStep* steps;
    uint32_t step_count;
    uint32_t output_place;
    QuantisationScale rounding;
    Psqt psqt;
    Lines lines;
    LossSettings loss;
    float score_scale;
    float share;  // Of a position of weight 1 in the step's mean.
    bool trains;
    double* loss_sum;

    constexpr uint32_t warps() const { return inputs.positions; }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        const uint32_t position = warp.number;
        const uint32_t stack = inputs.placements[position].stack;
        const Label label = inputs.labels[position];
        const float predicted = score_scale * forward(warp, position, stack);
        const Differentiated<float> lost = loss_of<float>(loss, predicted, label);
        // A sigmoid hides an infinite output; zero times that does not.
        const float term = share * label.weight * lost.value + 0 * predicted;
        warp.once([&] { gpu::add_atomically(loss_sum, double{term}); });
        if (trains) {
            backward(warp, position, stack, share * label.weight * lost.derivative * score_scale);
        }
    }

    // A phase in which the lanes share out so many units.
    template <typename Visit>
    static PLYLINE_ON_GPU void for_each_unit(Warp warp, uint32_t units, const Visit& visit) {
        warp.each_lane([&](uint32_t lane) {
            for (uint32_t unit = lane; unit < units; unit += kLanes) {
                visit(unit);
            }
        });
    }

    PLYLINE_ON_GPU Partials<float> partials(const HeadStep& step, const float* line, uint32_t unit) const {
        return element_wise(step, rounding, line[step.first + unit], line[step.second + unit]);
    }

    PLYLINE_ON_GPU float forward(Warp warp, uint32_t position, uint32_t stack) const {
        float* line = lines.of(position);
        for (uint32_t number = 0; number < step_count; ++number) {
            const HeadStep& step = steps[number];
            for_each_unit(warp, step.width, [&](uint32_t unit) {
                line[step.result + unit] = step.kind == OperationKind::affine
                                               ? affine(step, position, stack, unit)
                                               : partials(step, line, unit).value;
            });
        }
        const float from_psqt = warp.sum([&](uint32_t lane) {
            float total = 0;
            for_each_psqt(position, stack, lane,
                          [&](size_t place, float sign) { total += sign * psqt.table[place]; });
            return total;
        });
        return line[output_place] + from_psqt * psqt.unit / 2;
    }

    PLYLINE_ON_GPU float affine(const HeadStep& step, uint32_t position, uint32_t stack,
                                uint32_t output) const {
        const float* values = lines.of(position) + step.first;
        float total = 0;
        for (uint32_t part = 0; step.inputs == 0 && part < partial_count; ++part) {
            total += partial_outputs[(size_t{position} * partial_count + part) * step.width + output];
        }
        for (uint32_t first = 0; first < step.inputs; first += 4) {
            const Four weights = load<4>(step.weights + step.weights_of(stack, output) + first);
            PLYLINE_UNROLLED
            for (uint32_t index = 0; index < 4; ++index) {
                if (first + index < step.inputs) {
                    total += weights[index] * values[first + index];
                }
            }
        }
        return step.biases != nullptr ? total + step.biases[stack * step.padded_outputs + output] : total;
    }

    // Calls visit(place, sign) for a lane's share of the values that count for a position.
    template <typename Visit>
    PLYLINE_ON_GPU void for_each_psqt(uint32_t position, uint32_t stack, uint32_t lane,
                                      const Visit& visit) const {
        for (uint32_t side = 0; psqt.table != nullptr && side < 2; ++side) {
            inputs.for_each_row(2 * position + side, lane, [&](uint32_t /*place*/, uint32_t row) {
                visit(size_t{row} * psqt.stride + stack, side == 0 ? 1.0F : -1.0F);
            });
        }
    }

    // `gradient` is that by the net's output.
    PLYLINE_ON_GPU void backward(Warp warp, uint32_t position, uint32_t stack, float gradient) const {
        float* gradients = lines.gradients_of(position);
        for_each_unit(warp, lines.width,
                      [&](uint32_t place) { gradients[place] = place == output_place ? gradient : 0; });
        for (uint32_t number = step_count; number-- > 1;) {
            step_back(warp, steps[number], stack, lines.of(position), gradients);
        }
        warp.each_lane([&](uint32_t lane) {
            for_each_psqt(position, stack, lane, [&](size_t place, float sign) {
                gpu::add_atomically(psqt.gradient + place, sign * gradient / 2);
            });
        });
    }

    // Two operands may overlap, so each has its own phase.
    PLYLINE_ON_GPU void step_back(Warp warp, const HeadStep& step, uint32_t stack, const float* line,
                                  float* gradients) const {
        const float* incoming = gradients + step.result;
        if (step.kind == OperationKind::affine) {
            for_each_unit(warp, step.inputs, [&](uint32_t input) {
                float total = 0;
                for (uint32_t output = 0; output < step.width; ++output) {
                    total += step.weights[step.weights_of(stack, output) + input] * incoming[output];
                }
                gradients[step.first + input] += total;
            });
            return;
        }
        for_each_unit(warp, step.width, [&](uint32_t unit) {
            gradients[step.first + unit] += incoming[unit] * partials(step, line, unit).by_first;
        });
        if (step.kind != OperationKind::activate) {
            for_each_unit(warp, step.width, [&](uint32_t unit) {
                gradients[step.second + unit] += incoming[unit] * partials(step, line, unit).by_second;
            });
        }
    }
};

// Adds to a layer's gradient. A lane has one weight, or one bias, over many positions.
struct HeadGradient {
    static constexpr uint32_t kPositions = 64;

    Inputs inputs;
    HeadStep layer;
    Lines lines;

    constexpr uint32_t warps_a_chunk() const { return warps_for(size_t{layer.width} * (layer.inputs + 1)); }
    constexpr uint32_t warps() const { return warps_a_chunk() * warps_for(inputs.positions, kPositions); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        warp.each_lane([&](uint32_t lane) {
            const uint32_t item = warp.number % warps_a_chunk() * kLanes + lane;
            const uint32_t output = item / (layer.inputs + 1);
            const uint32_t input = item % (layer.inputs + 1);
            if (output < layer.width && (input < layer.inputs || layer.biases != nullptr)) {
                for_each_stack(inputs, warp.number / warps_a_chunk() * kPositions, kPositions,
                               [&](uint32_t stack, uint32_t begin, uint32_t end) {
                                   add_run(stack, begin, end, output, input);
                               });
            }
        });
    }

    PLYLINE_ON_GPU void add_run(uint32_t stack, uint32_t begin, uint32_t end, uint32_t output,
                                uint32_t input) const {
        const bool is_bias = input == layer.inputs;
        float total = 0;
        for (uint32_t position = begin; position < end; ++position) {
            total += lines.gradients_of(position)[layer.result + output] *
                     (is_bias ? 1 : lines.of(position)[layer.first + input]);
        }
        gpu::add_atomically(is_bias ? layer.bias_gradient + stack * layer.padded_outputs + output
                                    : layer.weight_gradient + layer.weights_of(stack, output) + input,
                            total);
    }
};

}  // namespace plyline::nnue::on_gpu
