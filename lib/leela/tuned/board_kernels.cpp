#include "leela/tuned/board_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "leela/tuned/board_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace plyline::leela::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Floats = hn::Vec<Tag>;

constexpr size_t kLanes = hn::MaxLanes(Tag());
constexpr size_t kBoardSquares = 64;

struct Table {
    size_t rows = 0;
    size_t columns = 0;
    std::array<std::array<float, kPatchSide>, kPatchSide> at = {};
};

constexpr Table transposed(const Table& table) {
    Table result = {table.columns, table.rows};
    for (size_t row = 0; row < table.rows; ++row) {
        for (size_t column = 0; column < table.columns; ++column) {
            result.at[column][row] = table.at[row][column];
        }
    }
    return result;
}

// Toom-Cook at the points 0, 1, -1, 2, -2 and infinity.
constexpr Table kPatchTable = {6,
                               6,
                               {{{4, 0, -5, 0, 1, 0},
                                 {0, -4, -4, 1, 1, 0},
                                 {0, 4, -4, -1, 1, 0},
                                 {0, -2, -1, 2, 1, 0},
                                 {0, 2, -1, -2, 1, 0},
                                 {0, 4, 0, -5, 0, 1}}}};
constexpr Table kKernelTable = {6,
                                3,
                                {{{1.0F / 4, 0, 0},
                                  {-1.0F / 6, -1.0F / 6, -1.0F / 6},
                                  {-1.0F / 6, 1.0F / 6, -1.0F / 6},
                                  {1.0F / 24, 1.0F / 12, 1.0F / 6},
                                  {1.0F / 24, -1.0F / 12, 1.0F / 6},
                                  {0, 0, 1}}}};
constexpr Table kTileTable = {
    4, 6, {{{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}}}};
constexpr Table kPatchTransposed = transposed(kPatchTable);
constexpr Table kKernelTransposed = transposed(kKernelTable);
constexpr Table kTileTransposed = transposed(kTileTable);

using Line = std::array<Floats, kPatchSide>;

// Once the loops are unrolled the table is constant, and its zeros and ones cost nothing.
template <const Table& kTable>
HWY_INLINE Floats row_times(size_t row, const Line& line) {
    Floats sum = hn::Zero(Tag());
    bool is_first = true;
    HWY_UNROLL(6)
    for (size_t column = kTable.columns; column > 0; --column) {
        const float factor = kTable.at[row][column - 1];
        const Floats value = line[column - 1];
        if (factor == 1) {
            sum = is_first ? value : hn::Add(sum, value);
        } else if (factor == -1) {
            sum = hn::Sub(sum, value);
        } else if (factor != 0) {
            const Floats factors = hn::Set(Tag(), factor);
            sum = is_first ? hn::Mul(factors, value) : hn::MulAdd(factors, value, sum);
        }
        is_first = is_first && factor == 0;
    }
    return sum;
}

// out = T in T', for each float of the cells.
template <const Table& kTable, bool kAdds>
void transform_cells(const Cells& in, const Cells& out, size_t count) {
    for (size_t place = 0; place < count; place += kLanes) {
        std::array<Line, kPatchSide> half;
        HWY_UNROLL(6)
        for (size_t column = 0; column < kTable.columns; ++column) {
            Line line;
            HWY_UNROLL(6)
            for (size_t row = 0; row < kTable.columns; ++row) {
                line[row] = hn::LoadU(Tag(), in[row * kTable.columns + column] + place);
            }
            HWY_UNROLL(6)
            for (size_t row = 0; row < kTable.rows; ++row) {
                half[row][column] = row_times<kTable>(row, line);
            }
        }
        HWY_UNROLL(6)
        for (size_t row = 0; row < kTable.rows; ++row) {
            HWY_UNROLL(6)
            for (size_t column = 0; column < kTable.rows; ++column) {
                float* target = out[row * kTable.rows + column] + place;
                const Floats value = row_times<kTable>(column, half[row]);
                hn::StoreU(kAdds ? hn::Add(value, hn::LoadU(Tag(), target)) : value, Tag(), target);
            }
        }
    }
}

void blend_board(const Blend& given, size_t channels, float* out) {
    const Tag tag;
    const Blend blend = given;
    for (size_t start = 0; start < kBoardSquares * channels; start += channels) {
        for (size_t channel = 0; channel < channels; channel += kLanes) {
            const size_t place = start + channel;
            Floats value = hn::MulAdd(hn::LoadU(tag, blend.in + place), hn::LoadU(tag, blend.scale + channel),
                                      hn::LoadU(tag, blend.shift + channel));
            if (blend.other) {
                const Floats scale =
                    blend.other_scale ? hn::LoadU(tag, blend.other_scale + channel) : hn::Set(tag, 1);
                value = hn::MulAdd(hn::LoadU(tag, blend.other + place), scale, value);
            }
            // Not a maximum, which could hide a NaN.
            hn::StoreU(blend.rectifies ? hn::IfThenZeroElse(hn::Lt(value, hn::Zero(tag)), value) : value, tag,
                       out + place);
        }
    }
}

void pass_board_gradient(const float* gradient, const float* output, size_t channels, float* out) {
    const Tag tag;
    for (size_t place = 0; place < kBoardSquares * channels; place += kLanes) {
        const auto is_active = hn::Gt(hn::LoadU(tag, output + place), hn::Zero(tag));
        hn::StoreU(hn::IfThenElseZero(is_active, hn::LoadU(tag, gradient + place)), tag, out + place);
    }
}

void sum_board_channels(const float* left, const float* right, size_t channels, float* sums) {
    const Tag tag;
    for (size_t channel = 0; channel < channels; channel += 2 * kLanes) {
        std::array<Floats, 2> plain = {hn::Zero(tag), hn::Zero(tag)};
        std::array<Floats, 2> products = plain;
        for (size_t place = channel; place < kBoardSquares * channels; place += channels) {
            for (size_t half = 0; half < 2; ++half) {
                const Floats value = hn::LoadU(tag, left + place + half * kLanes);
                plain[half] = hn::Add(plain[half], value);
                products[half] =
                    hn::MulAdd(value, hn::LoadU(tag, right + place + half * kLanes), products[half]);
            }
        }
        for (size_t half = 0; half < 2; ++half) {
            hn::StoreU(plain[half], tag, sums + channel + half * kLanes);
            hn::StoreU(products[half], tag, sums + channels + channel + half * kLanes);
        }
    }
}

const BoardKernels* target_board_kernels() {
    static const BoardKernels kernels = {transform_cells<kPatchTable, false>,
                                         transform_cells<kKernelTable, false>,
                                         transform_cells<kTileTable, false>,
                                         transform_cells<kPatchTransposed, true>,
                                         transform_cells<kKernelTransposed, true>,
                                         transform_cells<kTileTransposed, false>,
                                         blend_board,
                                         pass_board_gradient,
                                         sum_board_channels};
    return &kernels;
}

}  // namespace
}  // namespace plyline::leela::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plyline::leela {

HWY_EXPORT(target_board_kernels);

const BoardKernels& board_kernels() {
    return *HWY_DYNAMIC_DISPATCH(target_board_kernels)();
}

}  // namespace plyline::leela
#endif
