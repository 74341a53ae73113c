// The transformer's sums of rows, and how the other kernels read and activate them.
//
// A warp has one tile of columns, eight to a lane. The tile is the slowest index of each grid, so that its
// columns of the rows stay in L2. Only the sums are stored, as narrow as the rows; whoever needs the
// activations computes them again.
#pragma once

#include "nnue/gpu/inputs.h"
#include "nnue/model/activation.h"

namespace plyline::nnue::on_gpu {

// In units, with factors added.
template <typename Cell>
struct RowTables {
    const Cell* cells;  // [row][stride]
    // If not null, the relation rows and the row of zeros are read from here: [row - first_relation][stride].
    const uint8_t* bytes;
    uint32_t first_relation;
    uint32_t bias_row;
    uint32_t stride;
};

// Sums are 32 bits wide until they are stored, so only the total can saturate, far outside the activation's
// range.
template <typename Cell>
struct SumRows {
    using Totals = gpu::Pack<decltype(Cell() + Cell()), kLaneColumns>;

    Inputs inputs;
    RowTables<Cell> tables;
    Cell* sums;  // [view][stride]

    constexpr uint32_t warps() const { return inputs.views() * warps_for(tables.stride, kTileColumns); }

    PLYLINE_ON_GPU void operator()(Warp warp) const {
        const uint32_t view = warp.number % inputs.views();
        const RowList list = inputs.lists[view];
        warp.each_lane([&](uint32_t lane) {
            const uint32_t column = warp.number / inputs.views() * kTileColumns + lane * kLaneColumns;
            if (column >= tables.stride) {
                return;
            }
            const uint32_t first_byte_row = tables.bytes != nullptr ? list.first_relation : list.end;
            Totals totals = sum_cells(list.first, first_byte_row, column);
            if (first_byte_row < list.end) {
                add_bytes(first_byte_row, list.end, column, totals);
            }
            store(sums + size_t{view} * tables.stride + column, pack_of<8>([&](uint32_t index) {
                      return saturated<Cell>(static_cast<float>(totals[index]));
                  }));
        });
    }

    PLYLINE_ON_GPU Totals sum_cells(uint32_t begin, uint32_t end, uint32_t column) const {
        const Cell* columns = tables.cells + column;
        const auto bias = load<8>(columns + size_t{tables.bias_row} * tables.stride);
        Totals totals = pack_of<8>([&](uint32_t index) { return +bias[index]; });
        for (uint32_t place = begin; place < end; place += kRowsAtOnce) {
            const auto rows = load<kRowsAtOnce>(inputs.rows + place);
            const auto cells = pack_of<kRowsAtOnce>(
                [&](uint32_t which) { return load<8>(columns + size_t{rows[which]} * tables.stride); });
            totals = pack_of<8>([&](uint32_t index) {
                return totals[index] + (cells[0][index] + cells[1][index]) +
                       (cells[2][index] + cells[3][index]);
            });
        }
        return totals;
    }

    // A word's odd bytes are summed in the halves of one number. Those of the even bytes follow from that and
    // the sum of the whole words.
    PLYLINE_ON_GPU void add_bytes(uint32_t begin, uint32_t end, uint32_t column, Totals& totals) const {
        constexpr uint32_t kLowBytes = 0x00FF00FF;
        gpu::Pack<uint32_t, 2> whole = {};
        gpu::Pack<uint32_t, 2> odd = {};
        for (uint32_t place = begin; place < end; place += kRowsAtOnce) {
            const auto rows = load<kRowsAtOnce>(inputs.rows + place);
            PLYLINE_UNROLLED
            for (uint32_t which = 0; which < kRowsAtOnce; ++which) {
                const auto words = load<2>(reinterpret_cast<const uint32_t*>(
                    tables.bytes + column + size_t{rows[which] - tables.first_relation} * tables.stride));
                whole = pack_of<2>([&](uint32_t word) { return whole[word] + words[word]; });
                odd = pack_of<2>([&](uint32_t word) { return odd[word] + (words[word] >> 8 & kLowBytes); });
            }
        }
        PLYLINE_UNROLLED
        for (uint32_t index = 0; index < kLaneColumns; ++index) {
            const uint32_t halves =
                index % 2 == 1 ? odd[index / 4] : whole[index / 4] - (odd[index / 4] << 8);
            const uint32_t sum = index % 4 < 2 ? halves & UINT16_MAX : halves >> 16;
            totals[index] += static_cast<std::remove_reference_t<decltype(totals[0])>>(
                static_cast<int32_t>(sum - kByteOffset * (end - begin)));
        }
    }
};

// One lane's sums. `partners` are those that a pairwise activation multiplies them by.
struct LaneSums {
    Eight own;
    Eight partners;
};

template <typename Cell>
struct Transformer {
    const Cell* sums;  // [view][stride()], in units.
    uint32_t columns;  // The padded width of a view's activations.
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

}  // namespace plyline::nnue::on_gpu
