// The kernels that pass over the parameters: the gradient's norm, and an optimiser's step that also clips
// each weight and writes what the forward pass reads of it.
//
// None uses an atomic, so equal gradients give equal weights on every rank.
#pragma once

#include "nnue/gpu/row_kernels.h"
#include "nnue/model/activation.h"
#include "train/optim/rule.h"

namespace plyline::nnue::on_gpu {

// Calls visit(place) for each lane's four values of an array.
template <typename Visit>
PLYLINE_ON_GPU void for_each_four(Warp warp, size_t size, const Visit& visit) {
    warp.each_lane([&](uint32_t lane) {
        const size_t place = (size_t{warp.number} * kLanes + lane) * 4;
        if (place < size) {
            visit(place);
        }
    });
}

PLYLINE_ON_GPU Four plus(const Four& one, const Four& other) {
    return pack_of<4>([&](uint32_t index) { return one[index] + other[index]; });
}

struct LinePlace {
    uint32_t line;
    uint32_t column;
};

// Both arguments are multiples of 4, which keeps the division to 32 bits.
PLYLINE_ON_GPU LinePlace line_and_column(size_t place, uint32_t line_size) {
    const auto line = static_cast<uint32_t>(place / 4) / (line_size / 4);
    return {line, static_cast<uint32_t>(place - size_t{line} * line_size)};
}

// One parameter's gradient, as lines of equal size.
struct Gradient {
    const float* values;
    const uint8_t* is_set;  // By line. Null if all are.
    uint32_t line_size;

    PLYLINE_ON_GPU Four at(uint32_t line, uint32_t column) const {
        return is_set != nullptr && is_set[line] == 0 ? Four{}
                                                      : load<4>(values + size_t{line} * line_size + column);
    }
};

// Sets the gradient of factors, or of a shared part, to the sum over the lines that it is added to.
struct FoldGradient {
    Gradient gradient;
    float* folded;
    size_t folded_size;
    const uint32_t* starts;  // Folded line n has the members from starts[n] to starts[n + 1].
    const uint32_t* members;

    constexpr uint32_t warps() const { return warps_for(folded_size / 4); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        for_each_four(warp, folded_size, [&](size_t place) {
            const auto [line, column] = line_and_column(place, gradient.line_size);
            const uint32_t end = starts[line + 1];
            Four total = {};
            for (uint32_t member = starts[line]; member < end; ++member) {
                total = plus(total, gradient.at(members[member], column));
            }
            store(folded + place, total);
        });
    }
};

// What follows the table is taken as more rows.
struct SumSquares {
    static constexpr uint32_t kWarps = 8192;

    TableGradient table;
    size_t size;
    float* partial_sums;  // One for each warp.

    constexpr uint32_t rows() const { return warps_for(size, table.stride); }
    constexpr uint32_t warps() const { return rows() < kWarps ? rows() : kWarps; }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        const float total = warp.sum([&](uint32_t lane) {
            Four squares = {};
            for (uint32_t row = warp.number; size_t{row} * table.stride < size; row += kWarps) {
                if (row >= table.rows || table.is_set[row] != 0) {
                    add_row(size_t{row} * table.stride, lane, squares);
                }
            }
            return (squares[0] + squares[1]) + (squares[2] + squares[3]);
        });
        warp.once([&] { partial_sums[warp.number] = total; });
    }

    PLYLINE_ON_GPU void add_row(size_t start, uint32_t lane, Four& squares) const {
        const auto length = static_cast<uint32_t>(size - start < table.stride ? size - start : table.stride);
        for (uint32_t column = 4 * lane; column < length; column += 4 * kLanes) {
            const Four values = load<4>(table.values + start + column);
            squares =
                pack_of<4>([&](uint32_t index) { return squares[index] + values[index] * values[index]; });
        }
    }
};

// Takes the gradient's norm without the host.
struct AcceptNorm {
    const float* partial_sums;
    uint32_t partial_count;
    train::NormRule rule;
    float* mean_second_moment;
    train::NormEffects<float>* effects;

    static constexpr uint32_t warps() { return 1; }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        const float squares = warp.sum([&](uint32_t lane) {
            float total = 0;
            for (uint32_t part = lane; part < partial_count; part += kLanes) {
                total += partial_sums[part];
            }
            return total;
        });
        warp.once([&] { *effects = train::accept_norm(rule, sqrtf(squares), *mean_second_moment); });
    }
};

// The lines of a factor or a shared part that are added to one line of a parameter, or kNoFactor.
using AddendLines = gpu::Pack<uint16_t, 2>;

// Makes what the forward pass reads of one parameter: its weights with their addends, rounded.
template <typename Cell>
struct Publish {
    const float* weights;
    size_t size;
    const float* addends;  // Null if it has none.
    const AddendLines* addend_lines;
    uint32_t line_size;
    QuantisationScale rounding;
    bool is_in_units;
    Cell* published;  // Null for an addend.

    constexpr uint32_t warps() const { return warps_for(size / 4); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        for_each_four(warp, size,
                      [&](size_t place) { write(place, load<4>(weights + place), addends_at(place)); });
    }

    PLYLINE_ON_GPU gpu::Pack<Four, 2> addends_at(size_t place) const {
        if (addends == nullptr) {
            return {};
        }
        const LinePlace own = line_and_column(place, line_size);
        const float* column = addends + own.column;
        const AddendLines lines = addend_lines[own.line];
        return pack_of<2>([&](uint32_t which) {
            return lines[which] == kNoFactor ? Four{} : load<4>(column + size_t{lines[which]} * line_size);
        });
    }

    PLYLINE_ON_GPU void write(size_t place, const Four& own, const gpu::Pack<Four, 2>& added) const {
        if (published == nullptr) {
            return;
        }
        const Four sums = plus(plus(own, added[0]), added[1]);
        store(published + place, pack_of<4>([&](uint32_t index) {
                  const float units = rounding.scale > 0 ? rintf(sums[index] * rounding.scale) : sums[index];
                  return saturated<Cell>(units * (is_in_units ? 1 : rounding.unit));
              }));
    }
};

// A parameter's addends must have had their step before it.
template <typename Cell>
struct Update {
    Publish<Cell> publish;
    train::Rule rule;
    const train::NormEffects<float>* effects;
    Gradient gradient;
    std::array<float*, train::kStateSlots> arrays;
    bool limits_sum;  // Of the weight and its addend.

    constexpr uint32_t warps() const { return publish.warps(); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        const train::NormEffects<float> norm = *effects;
        for_each_four(warp, publish.size, [&](size_t place) { move(place, norm); });
    }

    PLYLINE_ON_GPU void move(size_t place, const train::NormEffects<float>& norm) const {
        const auto before = pack_of<train::kStateSlots>([&](uint32_t slot) {
            return (rule.reads() & train::set_of(slot)) != 0 ? load<4>(arrays[slot] + place) : Four{};
        });
        const auto [line, column] = line_and_column(place, gradient.line_size);
        const Four gradients = gradient.at(line, column);
        const gpu::Pack<Four, 2> added = publish.addends_at(place);
        const auto after = pack_of<4>([&](uint32_t index) {
            train::WeightState<float> state =
                pack_of<train::kStateSlots>([&](uint32_t slot) { return before[slot][index]; }).items;
            train::take_step(rule, norm, state, gradients[index], limits_sum ? added[0][index] : 0.0F);
            return state;
        });
        const auto moved = [&](uint32_t slot) {
            return pack_of<4>([&](uint32_t index) { return after[index][slot]; });
        };
        PLYLINE_UNROLLED
        for (uint32_t slot = 0; slot < train::kStateSlots; ++slot) {
            if ((rule.writes() & train::set_of(slot)) != 0) {
                store(arrays[slot] + place, moved(slot));
            }
        }
        publish.write(place, moved(train::Slot::weights), added);
    }
};

}  // namespace plyline::nnue::on_gpu
