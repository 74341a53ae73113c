#include "kernels/product_kernels.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/product_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

// These have no include guards, since each target needs its own copy. The first serves the others.
// clang-format off
#include "kernels/sums-inl.h"
#include "kernels/packing-inl.h"
#include "kernels/sparse_product-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plyline::kernels::HWY_NAMESPACE {
namespace {

// A tile's sums, two vectors a row, fill half of 32 registers or three quarters of 16.
constexpr size_t kTileRows = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 8 : 6;

// The panel stays in L1 while the rows of the left factor stream past it from L2.
template <Precision kPrecision, bool kFetches, size_t kRows>
HWY_NOINLINE void multiply_tile(const PanelProduct& product, size_t row, size_t column, const MatrixView& out,
                                const Finish& finish) {
    const size_t out_row = product.first_row + row;
    const size_t out_column = product.first_column + column;
    std::array<Floats, 2 * kRows> sums;
    HWY_UNROLL(8)
    for (size_t index = 0; index < kRows; ++index) {
        sums[2 * index] = hn::Zero(FloatTag());
        sums[2 * index + 1] = hn::Zero(FloatTag());
        prefetch_row(out, out_row + index, out_column);
        prefetch_row(finish.mask, out_row + index, out_column);
    }
    const size_t row_bytes = product.left.row_bytes;
    const std::byte* left = product.left.first + row * row_bytes;
    const uint32_t* right = product.panel + column;
    // Each tile asks for its share of the next panel, so that memory is kept evenly busy.
    constexpr size_t kLineBytes = 2 * kLanes * sizeof(uint32_t);
    const size_t step = kFetches ? kLineBytes * kRows / product.rows : 0;
    const auto* ahead = reinterpret_cast<const std::byte*>(product.next_panel);
    if constexpr (kFetches) {
        ahead += column * sizeof(uint32_t) * product.lines + kLineBytes * product.lines * row / product.rows;
    }
    HWY_UNROLL(4)
    for (size_t line = 0; line < product.lines; ++line) {
        if constexpr (kFetches) {
            __builtin_prefetch(ahead, 0, 2);
            if constexpr (kLineBytes > kCacheLineBytes) {
                __builtin_prefetch(ahead + step / 2, 0, 2);
            }
            ahead += step;
        }
        const Words low = hn::Load(WordTag(), right);
        const Words high = hn::Load(WordTag(), right + kLanes);
        HWY_UNROLL(8)
        for (size_t index = 0; index < kRows; ++index) {
            const Words factor = hn::Set(WordTag(), load_little<uint32_t>(left + index * row_bytes));
            sums[2 * index] = multiply_add<kPrecision>(factor, low, sums[2 * index]);
            sums[2 * index + 1] = multiply_add<kPrecision>(factor, high, sums[2 * index + 1]);
        }
        left += product.left.line_bytes;
        right += kPanelColumns;
    }
    if constexpr (kPrecision == Precision::int16) {
        HWY_UNROLL(16)
        for (size_t index = 0; index < sums.size(); ++index) {
            sums[index] = in_units(sums[index], product.left.units[row + index / 2],
                                   product.column_units + out_column + index % 2 * kLanes);
        }
    }
    store_sums(sums, out, finish, out_row, out_column);
}

template <Precision kPrecision, bool kFetches = false>
void multiply_tiles(const PanelProduct& product, const MatrixView& out, const Finish& finish) {
    for (size_t column = 0; column < kPanelColumns; column += 2 * kLanes) {
        size_t row = 0;
        // Two rows have too few sums to hide an addition's latency, so the last 8 go as 4 and 4, not 6 and 2.
        for (; row + kTileRows <= product.rows && (kTileRows == 8 || row + 8 != product.rows);
             row += kTileRows) {
            multiply_tile<kPrecision, kFetches, kTileRows>(product, row, column, out, finish);
        }
        for (; row + 4 <= product.rows; row += 4) {
            multiply_tile<kPrecision, kFetches, 4>(product, row, column, out, finish);
        }
        for (; row + 2 <= product.rows; row += 2) {
            multiply_tile<kPrecision, kFetches, 2>(product, row, column, out, finish);
        }
        if (row < product.rows) {
            multiply_tile<kPrecision, kFetches, 1>(product, row, column, out, finish);
        }
    }
}

void multiply_panel(const PanelProduct& product, const MatrixView& out, const Finish& finish) {
    if (product.next_panel) {
        multiply_tiles<Precision::float32, true>(product, out, finish);
    } else if (product.precision == Precision::float32) {
        multiply_tiles<Precision::float32>(product, out, finish);
    } else if (product.precision == Precision::int16) {
        multiply_tiles<Precision::int16>(product, out, finish);
    } else {
        multiply_tiles<Precision::bfloat16>(product, out, finish);
    }
}

void sum_columns(const MatrixView& source, float* sums) {
    const FloatTag tag;
    const MatrixView view = source;
    for (size_t row = 0; row < view.rows; ++row) {
        for (size_t column = 0; column < view.columns; column += kLanes) {
            hn::StoreU(hn::Add(hn::LoadU(tag, sums + column), load_floats(view, row, column)), tag,
                       sums + column);
        }
    }
}

const ProductKernels* target_kernels() {
    constexpr Precision kWithoutBfloat16 = HWY_ARCH_X86 ? Precision::int16 : Precision::float32;
    static const ProductKernels kernels = {hwy::TargetName(HWY_TARGET),
                                           HWY_NATIVE_DOT_BF16 ? Precision::bfloat16 : kWithoutBfloat16,
                                           pack,
                                           multiply_panel,
                                           multiply_ones,
                                           drop_zeros,
                                           multiply_sparse,
                                           convert_rows,
                                           sum_columns};
    return &kernels;
}

}  // namespace
}  // namespace plyline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plyline::kernels {

HWY_EXPORT(target_kernels);

const ProductKernels& product_kernels() {
    return *HWY_DYNAMIC_DISPATCH(target_kernels)();
}

}  // namespace plyline::kernels
#endif
