// The sparse backward pass: from the gradient by each view's sums to that of the rows.
//
// Adding each view's deltas to each of its rows would take one atomic operation for every value. Instead the
// uses of rows are grouped by row, in three small kernels, and a warp sums a stretch of them in registers. A
// row that no view uses is not touched, so its gradient is unset and stands for zeros.
#pragma once

#include "nnue/gpu/inputs.h"

namespace plyline::nnue::on_gpu {

// A popular row has several stretches, so that no warp has much more to do than another.
inline constexpr uint32_t kMostStretchUses = 64;

// Some uses of one row.
struct alignas(16) Stretch {
    uint32_t row;
    uint32_t begin;  // In RowIndex::users.
    uint32_t end;
    uint32_t adds;  // To the gradient, which otherwise it sets. A bool would leave bytes unset.
};

struct TableGradient {
    float* values;    // [row][stride]
    uint8_t* is_set;  // By row.
    uint32_t rows;    // The last is the bias.
    uint32_t stride;

    PLYLINE_ON_GPU void write_zeros(Warp warp, uint32_t row) const {
        warp.each_lane([&](uint32_t lane) {
            for (uint32_t column = 4 * lane; column < stride; column += 4 * kLanes) {
                store(values + size_t{row} * stride + column, Four{});
            }
        });
    }
};

struct RowIndex {
    // These three are 0 at first. A row's counter is its number of uses after CountUses, and the place of its
    // first user after ClaimPlaces.
    uint32_t* counters;
    uint32_t* user_count;
    uint32_t* stretch_count;

    uint32_t* ranks;  // Beside Inputs::rows: each use's number among those of its row.
    uint32_t* users;  // Views. First come those of the bias, which are all and need no counting.
    Stretch* stretches;

    static constexpr size_t most_stretches(size_t rows, size_t uses) {
        return (rows < uses ? rows : uses) + uses / kMostStretchUses;
    }
};

struct CountUses {
    Inputs inputs;
    RowIndex index;

    constexpr uint32_t warps() const { return inputs.views(); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        warp.each_lane([&](uint32_t lane) {
            inputs.for_each_row(warp.number, lane, [&](uint32_t place, uint32_t row) {
                index.ranks[place] = gpu::add_atomically(index.counters + row, 1U);
            });
        });
    }
};

// The rows need not be in order, so no prefix sum is needed.
struct ClaimPlaces {
    uint32_t views;
    RowIndex index;
    TableGradient gradient;

    constexpr uint32_t warps() const { return warps_for(gradient.rows); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        const uint32_t first_row = warp.number * kLanes;
        for (uint32_t row = first_row; row < first_row + kLanes && row < gradient.rows; ++row) {
            if (uses_of(row) > kMostStretchUses && gradient.is_set[row] == 0) {
                gradient.write_zeros(warp, row);
            }
        }
        warp.each_lane([&](uint32_t lane) {
            if (first_row + lane < gradient.rows && uses_of(first_row + lane) > 0) {
                claim(first_row + lane);
            }
        });
    }

    constexpr bool is_bias(uint32_t row) const { return row + 1 == gradient.rows; }
    PLYLINE_ON_GPU uint32_t uses_of(uint32_t row) const { return is_bias(row) ? views : index.counters[row]; }

    PLYLINE_ON_GPU void claim(uint32_t row) const {
        const uint32_t uses = uses_of(row);
        const uint32_t first = is_bias(row) ? 0 : views + gpu::add_atomically(index.user_count, uses);
        const uint32_t end = first + uses;
        const uint32_t adds = uses > kMostStretchUses ? 1 : gradient.is_set[row];
        Stretch* stretch =
            index.stretches + gpu::add_atomically(index.stretch_count, warps_for(uses, kMostStretchUses));
        for (uint32_t begin = first; begin < end; begin += kMostStretchUses) {
            *stretch++ = {row, begin, begin + kMostStretchUses < end ? begin + kMostStretchUses : end, adds};
        }
        index.counters[row] = first;
        gradient.is_set[row] = 1;
    }
};

struct PlaceUses {
    Inputs inputs;
    RowIndex index;

    constexpr uint32_t warps() const { return inputs.views(); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        const uint32_t view = warp.number;
        warp.each_lane([&](uint32_t lane) {
            inputs.for_each_row(view, lane, [&](uint32_t place, uint32_t row) {
                index.users[index.counters[row] + index.ranks[place]] = view;
            });
        });
        warp.once([&] { index.users[view] = view; });
    }
};

// The tile is the slowest index of the grid, so that its columns of the deltas stay in L2. Only the GPU knows
// the number of stretches, so some warps find none.
struct RowGradients {
    RowIndex index;
    uint32_t most_stretches;
    const gpu::Bfloat16* sum_deltas;  // [view][stride]
    TableGradient gradient;
    uint32_t first_tile = 0;
    uint32_t end_tile = warps_for(gradient.stride, kTileColumns);

    constexpr uint32_t warps() const { return most_stretches * (end_tile - first_tile); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        if (warp.number % most_stretches >= *index.stretch_count) {
            return;
        }
        const Stretch stretch = index.stretches[warp.number % most_stretches];
        warp.each_lane([&](uint32_t lane) {
            const uint32_t column =
                (first_tile + warp.number / most_stretches) * kTileColumns + lane * kLaneColumns;
            if (column < gradient.stride) {
                float* target = gradient.values + size_t{stretch.row} * gradient.stride + column;
                const Eight totals = sum(stretch, sum_deltas + column);
                stretch.adds != 0 ? gpu::add_atomically(target, totals) : store(target, totals);
            }
        });
    }

    PLYLINE_ON_GPU Eight sum(const Stretch& stretch, const gpu::Bfloat16* columns) const {
        Eight totals = {};
        const auto add = [&]<size_t Count>(const gpu::Pack<uint32_t, Count>& views) {
            // All the loads are under way before the first is needed.
            const auto deltas = pack_of<Count>(
                [&](uint32_t which) { return load<8>(columns + size_t{views[which]} * gradient.stride); });
            PLYLINE_UNROLLED
            for (uint32_t which = 0; which < Count; ++which) {
                totals =
                    pack_of<8>([&](uint32_t item) { return totals[item] + deltas[which][item].value(); });
            }
        };
        uint32_t next = stretch.begin;
        for (; next + kRowsAtOnce <= stretch.end; next += kRowsAtOnce) {
            add(pack_of<kRowsAtOnce>([&](uint32_t which) { return index.users[next + which]; }));
        }
        PLYLINE_ROLLED
        for (; next < stretch.end; ++next) {
            add(load<1>(index.users + next));
        }
        return totals;
    }
};

// Writes out the unset rows' zeros, so that the gradient may be read, or changed, as one plain array.
struct CompleteGradient {
    TableGradient gradient;

    constexpr uint32_t warps() const { return gradient.rows; }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        if (gradient.is_set[warp.number] == 0) {
            gradient.write_zeros(warp, warp.number);
            warp.once([&] { gradient.is_set[warp.number] = 1; });
        }
    }
};

}  // namespace plyline::nnue::on_gpu
