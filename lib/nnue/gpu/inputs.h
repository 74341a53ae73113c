// A batch as the kernels read it. Positions are sorted by stack, and view 2p is position p's side to move.
#pragma once

#include "gpu/warp.h"
#include "nnue/learner/labels.h"

namespace plyline::nnue::on_gpu {

using gpu::Eight;
using gpu::Four;
using gpu::kLanes;
using gpu::load;
using gpu::pack_of;
using gpu::store;
using gpu::Warp;
using gpu::warps_for;

// Every innermost extent of a tensor is padded with zeros to a multiple of this, a lane's share of a row.
inline constexpr uint32_t kLaneColumns = 8;
// A warp's share.
inline constexpr uint32_t kTileColumns = kLanes * kLaneColumns;
// Each part of a view's list is padded to a multiple of this with the number of a row of zeros.
inline constexpr uint32_t kRowsAtOnce = 4;

struct alignas(8) Placement {
    uint32_t stack;
    uint32_t stack_end;  // The first position of a later stack.
};

// A view's part of Inputs::rows: those of its pieces, and then those of its relations.
struct alignas(16) RowList {
    uint32_t first;
    uint32_t first_relation;
    uint32_t end;
};

struct Inputs {
    uint32_t positions;
    uint32_t active_rows;  // In all the lists, without their padding.
    uint32_t zero_row;
    const Placement* placements;
    const Label* labels;
    const RowList* lists;
    const uint32_t* rows;

    constexpr uint32_t views() const { return 2 * positions; }

    // Calls visit(place in `rows`, row) for a lane's share of a view's rows.
    template <typename Visit>
    PLYLINE_ON_GPU void for_each_row(uint32_t view, uint32_t lane, const Visit& visit) const {
        const RowList list = lists[view];
        for (uint32_t place = list.first + lane; place < list.end; place += kLanes) {
            if (const uint32_t row = rows[place]; row != zero_row) {
                visit(place, row);
            }
        }
    }
};

// A Cell is what the transformer's rows and sums are stored as: int16_t or float. Relation rows may also be
// bytes, which have this added, so that four of them can be summed as one word.
inline constexpr int kByteOffset = 128;

template <typename Cell>
PLYLINE_ON_GPU Cell saturated(float value) {
    if constexpr (std::is_same_v<Cell, float>) {
        return value;
    } else if constexpr (std::is_same_v<Cell, uint8_t>) {
        return static_cast<Cell>(fminf(fmaxf(value + kByteOffset, 0), UINT8_MAX));
    } else {
        return static_cast<Cell>(fminf(fmaxf(value, INT16_MIN), INT16_MAX));
    }
}

// Calls visit(stack, begin, end) for each run of positions with one stack, among `most` from `begin` on.
template <typename Visit>
PLYLINE_ON_GPU void for_each_stack(const Inputs& inputs, uint32_t begin, uint32_t most, const Visit& visit) {
    const uint32_t limit = begin + most < inputs.positions ? begin + most : inputs.positions;
    while (begin < limit) {
        const Placement placement = inputs.placements[begin];
        const uint32_t end = placement.stack_end < limit ? placement.stack_end : limit;
        visit(placement.stack, begin, end);
        begin = end;
    }
}

}  // namespace plyline::nnue::on_gpu
