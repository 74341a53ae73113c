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

HWY_BEFORE_NAMESPACE();
namespace plyline::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using WordTag = hn::RebindToUnsigned<FloatTag>;
using NarrowTag = hn::Rebind<hwy::bfloat16_t, FloatTag>;
using PairTag = hn::Repartition<hwy::bfloat16_t, FloatTag>;
using IntTag = hn::RebindToSigned<FloatTag>;
using ShortTag = hn::Repartition<int16_t, FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Words = hn::Vec<WordTag>;

constexpr size_t kLanes = hn::MaxLanes(FloatTag());
constexpr size_t kCacheLineBytes = 64;
// A tile's sums, two vectors a row, fill half of 32 registers or three quarters of 16.
constexpr size_t kTileRows = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 8 : 6;

HWY_INLINE Floats load_floats(const MatrixView& view, size_t row, size_t column) {
    const size_t index = row * view.stride + column;
    if (view.precision == Precision::float32) {
        return hn::LoadU(FloatTag(), reinterpret_cast<const float*>(view.data) + index);
    }
    return hn::PromoteTo(FloatTag(),
                         hn::LoadU(NarrowTag(), reinterpret_cast<const hwy::bfloat16_t*>(view.data) + index));
}

// Finishes and stores two vectors side by side for each row. Each stage is chosen once for all of them.
template <size_t kCount>
HWY_INLINE void store_sums(std::array<Floats, kCount> sums, const MatrixView out, const Finish& finish,
                           size_t row, size_t column) {
    const FloatTag tag;
    const auto at = [&](const MatrixView& view, size_t index)
                        HWY_ATTR { return load_floats(view, row + index / 2, column + index % 2 * kLanes); };
    if (finish.bias) {
        HWY_UNROLL(16)
        for (size_t index = 0; index < kCount; ++index) {
            sums[index] = hn::Add(sums[index], hn::LoadU(tag, finish.bias + column + index % 2 * kLanes));
        }
    }
    if (finish.addend.data) {
        HWY_UNROLL(16)
        for (size_t index = 0; index < kCount; ++index) {
            sums[index] = hn::Add(sums[index], at(finish.addend, index));
        }
    }
    if (finish.rectifies) {
        HWY_UNROLL(16)
        for (Floats& sum : sums) {
            // Not a maximum, which could hide a NaN.
            sum = hn::IfThenZeroElse(hn::Lt(sum, hn::Zero(tag)), sum);
        }
    }
    if (finish.mask.data) {
        HWY_UNROLL(16)
        for (size_t index = 0; index < kCount; ++index) {
            sums[index] = hn::IfThenElseZero(hn::Gt(at(finish.mask, index), hn::Zero(tag)), sums[index]);
        }
    }
    HWY_UNROLL(8)
    for (size_t index = 0; index < kCount / 2; ++index) {
        const Floats low = sums[2 * index];
        const Floats high = sums[2 * index + 1];
        if (out.precision == Precision::float32) {
            hn::StoreU(low, tag, out.floats(row + index) + column);
            hn::StoreU(high, tag, out.floats(row + index) + column + kLanes);
        } else {
            hn::StoreU(hn::OrderedDemote2To(PairTag(), low, high), PairTag(),
                       reinterpret_cast<hwy::bfloat16_t*>(out.data) + (row + index) * out.stride + column);
        }
    }
}

HWY_INLINE void store_sums(Floats low, Floats high, const MatrixView& out, const Finish& finish, size_t row,
                           size_t column) {
    store_sums<2>({low, high}, out, finish, row, column);
}

// In int16 the sum has the bits of an integer, until in_units() makes it a float.
template <Precision kPrecision>
HWY_INLINE Floats multiply_add(Words left, Words right, Floats sum) {
    const FloatTag tag;
    if constexpr (kPrecision == Precision::float32) {
        return hn::MulAdd(hn::BitCast(tag, left), hn::BitCast(tag, right), sum);
    } else if constexpr (kPrecision == Precision::int16) {
        const auto products =
            hn::WidenMulPairwiseAdd(IntTag(), hn::BitCast(ShortTag(), left), hn::BitCast(ShortTag(), right));
        return hn::BitCast(tag, hn::Add(hn::BitCast(IntTag(), sum), products));
    } else {
        Floats other = hn::Zero(tag);
        sum = hn::ReorderWidenMulAccumulate(tag, hn::BitCast(PairTag(), left), hn::BitCast(PairTag(), right),
                                            sum, other);
        return hn::RearrangeToOddPlusEven(sum, other);
    }
}

HWY_INLINE Floats in_units(Floats integers, float row_unit, const float* column_units) {
    const FloatTag tag;
    return hn::Mul(hn::Mul(hn::ConvertTo(tag, hn::BitCast(IntTag(), integers)), hn::Set(tag, row_unit)),
                   hn::LoadU(tag, column_units));
}

HWY_INLINE void prefetch_row(const MatrixView& view, size_t row, size_t column) {
    if (view.data) {
        hwy::Prefetch(view.at(row, column));
        hwy::Prefetch(view.at(row, column + kLanes));
    }
}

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

// A row's bfloat16 values in the low halves of words. Below the last row come zeros.
HWY_INLINE Words load_halves(const MatrixView& view, size_t row, size_t column) {
    const hn::RebindToUnsigned<NarrowTag> halves;
    if (row >= view.rows) {
        return hn::Zero(WordTag());
    }
    if (view.precision == Precision::bfloat16) {
        return hn::PromoteTo(WordTag(),
                             hn::LoadU(halves, reinterpret_cast<const uint16_t*>(view.at(row, column))));
    }
    return hn::PromoteTo(WordTag(),
                         hn::BitCast(halves, hn::DemoteTo(NarrowTag(), load_floats(view, row, column))));
}

// Of values whose squares have this sum. Rounding lengthens them a little, and squares may have underflowed.
// Where they have overflowed, squares_of(factor) sums them again, of the values times that.
template <typename SquaresOf>
HWY_INLINE Floats unit_for(Floats squares, const SquaresOf& squares_of) {
    constexpr float kLength = 32000;
    constexpr float kLeastLength = 1e-15F;
    constexpr float kShrinking = 0x1p-80F;
    const FloatTag tag;
    const Floats unit =
        hn::Mul(hn::Add(hn::Sqrt(squares), hn::Set(tag, kLeastLength)), hn::Set(tag, 1 / kLength));
    if (hn::AllFalse(tag, hn::IsInf(squares))) {
        return unit;
    }
    const Floats shrunk = hn::Sqrt(squares_of(hn::Set(tag, kShrinking)));
    return hn::IfThenElse(hn::IsInf(squares), hn::Mul(shrunk, hn::Set(tag, 1 / kLength / kShrinking)), unit);
}

HWY_INLINE Floats inverse(Floats value) {
    return hn::Div(hn::Set(FloatTag(), 1), value);
}

void find_column_units(const MatrixView view, float* units) {
    const FloatTag tag;
    std::fill_n(units, view.columns, 0.0F);
    for (size_t row = 0; row < view.rows; ++row) {
        for (size_t column = 0; column < view.columns; column += kLanes) {
            const Floats value = load_floats(view, row, column);
            hn::StoreU(hn::MulAdd(value, value, hn::LoadU(tag, units + column)), tag, units + column);
        }
    }
    for (size_t column = 0; column < view.columns; column += kLanes) {
        const auto squares_of = [&](Floats factor) HWY_ATTR {
            Floats sum = hn::Zero(tag);
            for (size_t row = 0; row < view.rows; ++row) {
                const Floats value = hn::Mul(load_floats(view, row, column), factor);
                sum = hn::MulAdd(value, value, sum);
            }
            return sum;
        };
        hn::StoreU(unit_for(hn::LoadU(tag, units + column), squares_of), tag, units + column);
    }
}

// Below the last row come zeros.
HWY_INLINE auto load_integers(const MatrixView& view, size_t row, size_t column, Floats scale) {
    return row < view.rows ? hn::NearestInt(hn::Mul(load_floats(view, row, column), scale))
                           : hn::Zero(IntTag());
}

template <Precision kPrecision>
HWY_INLINE Words load_line(const MatrixView& view, size_t line, size_t column, Floats scale) {
    if constexpr (kPrecision == Precision::float32) {
        return hn::BitCast(WordTag(), load_floats(view, line, column));
    } else if constexpr (kPrecision == Precision::int16) {
        const auto high = hn::ShiftLeft<16>(load_integers(view, 2 * line + 1, column, scale));
        const auto low = load_integers(view, 2 * line, column, scale);
        return hn::BitCast(WordTag(),
                           hn::OddEven(hn::BitCast(ShortTag(), high), hn::BitCast(ShortTag(), low)));
    } else {
        return hn::Or(load_halves(view, 2 * line, column),
                      hn::ShiftLeft<16>(load_halves(view, 2 * line + 1, column)));
    }
}

// A few lines at a time, since the panels often lie a power of two apart and so compete for one cache set.
template <Precision kPrecision>
void pack_as(const MatrixView view, uint32_t* words, const float* units) {
    constexpr size_t kLinesAtOnce = 8;
    const size_t lines = kPrecision == Precision::float32 ? view.rows : divide_up(view.rows, 2);
    for (size_t first = 0; first < lines; first += kLinesAtOnce) {
        const size_t end = HWY_MIN(lines, first + kLinesAtOnce);
        for (size_t column = 0; column < view.columns; column += kLanes) {
            const Floats scale = inverse(hn::LoadU(FloatTag(), units + column));
            uint32_t* place = words + column / kPanelColumns * lines * kPanelColumns + column % kPanelColumns;
            for (size_t line = first; line < end; ++line) {
                hn::Store(load_line<kPrecision>(view, line, column, scale), WordTag(),
                          place + line * kPanelColumns);
            }
        }
    }
}

void pack(const MatrixView& source, Precision precision, uint32_t* words, float* units) {
    switch (precision) {
        case Precision::float32:
            pack_as<Precision::float32>(source, words, units);
            break;
        case Precision::bfloat16:
            pack_as<Precision::bfloat16>(source, words, units);
            break;
        case Precision::int16:
            find_column_units(source, units);
            pack_as<Precision::int16>(source, words, units);
            break;
    }
}

// A strip of the right factor stays in L2 while every row takes its sum from it.
void multiply_ones(const OnesView& left, const MatrixView& right, const MatrixView& out,
                   const Finish& finish) {
    constexpr size_t kVectors = 8;
    static_assert(kSparseColumns % (kVectors * kLanes) == 0);
    for (size_t column = 0; column < out.columns; column += kVectors * kLanes) {
        for (size_t row = 0; row < out.rows; ++row) {
            std::array<Floats, kVectors> sums;
            HWY_UNROLL(8)
            for (size_t index = 0; index < kVectors; ++index) {
                sums[index] = hn::Zero(FloatTag());
            }
            for (const uint16_t one : left.row(row)) {
                const float* values = right.floats(one) + column;
                HWY_UNROLL(8)
                for (size_t index = 0; index < kVectors; ++index) {
                    sums[index] = hn::Add(sums[index], hn::LoadU(FloatTag(), values + index * kLanes));
                }
            }
            HWY_UNROLL(4)
            for (size_t index = 0; index < kVectors; index += 2) {
                store_sums(sums[index], sums[index + 1], out, finish, row, column + index * kLanes);
            }
        }
    }
}

// A bit for each of kScannedColumns columns in which some row is not zero. `Bits` is as wide as an element.
template <typename Bits>
HWY_INLINE uint64_t used_columns(const std::array<const Bits*, kBandRows>& rows, size_t first) {
    const hn::Repartition<Bits, FloatTag> tag;
    uint64_t unused = 0;
    HWY_UNROLL(16)
    for (size_t offset = 0; offset < kScannedColumns; offset += hn::MaxLanes(tag)) {
        auto bits = hn::Zero(tag);
        for (const Bits* row : rows) {
            bits = hn::Or(bits, hn::LoadU(tag, row + first + offset));
        }
        unused |= hn::BitsFromMask(tag, hn::Eq(bits, hn::Zero(tag))) << offset;
    }
    return ~unused;
}

// Returns the step after the band's last.
template <typename Bits>
HWY_INLINE size_t drop_band_zeros(const std::array<const Bits*, kBandRows>& rows, size_t columns,
                                  const SparseArrays arrays, size_t first_step) {
    constexpr size_t kParts = sizeof(Bits) == sizeof(uint32_t) ? 1 : 2;  // Of a word.
    constexpr uint64_t kFirstParts = kParts == 1 ? ~uint64_t{0} : 0x5555555555555555;
    std::array<size_t, kParts> ends;
    ends.fill(first_step);
    const auto keep = [&](size_t part, size_t column, bool is_padding) {
        for (size_t index = 0; index < kBandRows; ++index) {
            const Bits bits =
                is_padding ? 0 : load_little<Bits>(reinterpret_cast<const std::byte*>(rows[index] + column));
            std::memcpy(reinterpret_cast<Bits*>(&arrays.words[ends[part] * kBandRows + index]) + part, &bits,
                        sizeof bits);
        }
        arrays.lines[ends[part]++ * kParts + part] = static_cast<uint16_t>(column / kParts);
    };
    for (size_t first = 0; first < columns; first += kScannedColumns) {
        const uint64_t used = used_columns(rows, first);
        for (size_t part = 0; part < kParts; ++part) {
            for (uint64_t left = used & kFirstParts << part; left != 0; left &= left - 1) {
                keep(part, first + hwy::Num0BitsBelowLS1Bit_Nonzero64(left), false);
            }
        }
    }
    const size_t end = HWY_MAX(ends.front(), ends.back());
    for (size_t part = 0; part < kParts; ++part) {
        while (ends[part] < end) {
            keep(part, 0, true);
        }
    }
    return end;
}

template <typename Bits>
void drop_zero_bits(const MatrixView source, const SparseArrays arrays) {
    for (size_t band = 0; band * kBandRows < source.rows; ++band) {
        std::array<const Bits*, kBandRows> rows{};
        for (size_t index = 0; index < kBandRows; ++index) {
            rows[index] = reinterpret_cast<const Bits*>(
                source.at(HWY_MIN(band * kBandRows + index, source.rows - 1), 0));
        }
        arrays.starts[band + 1] =
            static_cast<uint32_t>(drop_band_zeros(rows, source.columns, arrays, arrays.starts[band]));
    }
}

void drop_zeros(const MatrixView source, const SparseArrays arrays) {
    if (source.precision == Precision::float32) {
        drop_zero_bits<uint32_t>(source, arrays);
    } else {
        drop_zero_bits<uint16_t>(source, arrays);
    }
}

// What one step of a band multiplies.
template <Precision kPrecision>
HWY_INLINE Words load_step(const uint32_t* strip, const uint16_t* lines) {
    const Words first = hn::Load(WordTag(), strip + lines[0] * kPanelColumns);
    if constexpr (kPrecision == Precision::float32) {
        return first;
    } else {
        const hn::Repartition<uint16_t, FloatTag> halves;
        const Words second = hn::Load(WordTag(), strip + lines[1] * kPanelColumns);
        return hn::BitCast(WordTag(), hn::OddEven(hn::BitCast(halves, second), hn::BitCast(halves, first)));
    }
}

// The lines in use of a panel stay in L1 or L2 while the bands stream past them.
template <Precision kPrecision>
HWY_NOINLINE void multiply_band(const SparseMatrix& left, const PackedMatrix& right, size_t row,
                                size_t column, const MatrixView& out, const Finish& finish) {
    const SparseMatrix::Band band = left.band(row / kBandRows);
    const uint32_t* strip = right.panel(column / kPanelColumns) + column % kPanelColumns;
    const size_t rows = HWY_MIN(kBandRows, out.rows - row);
    std::array<Floats, 2 * kBandRows> sums;
    HWY_UNROLL(12)
    for (size_t index = 0; index < 2 * kBandRows; ++index) {
        sums[index] = hn::Zero(FloatTag());
    }
    for (size_t index = 0; index < rows; ++index) {
        prefetch_row(out, row + index, column);
        prefetch_row(finish.mask, row + index, column);
    }
    const uint32_t* words = band.words;
    for (size_t step = 0; step < band.lines.size(); step += kPrecision == Precision::float32 ? 1 : 2) {
        const Words low = load_step<kPrecision>(strip, &band.lines[step]);
        const Words high = load_step<kPrecision>(strip + kLanes, &band.lines[step]);
        HWY_UNROLL(6)
        for (size_t index = 0; index < kBandRows; ++index) {
            const Words factor = hn::Set(WordTag(), words[index]);
            sums[2 * index] = multiply_add<kPrecision>(factor, low, sums[2 * index]);
            sums[2 * index + 1] = multiply_add<kPrecision>(factor, high, sums[2 * index + 1]);
        }
        words += kBandRows;
    }
    HWY_UNROLL(6)
    for (size_t index = 0; index < kBandRows; ++index) {
        const auto total = [&](size_t half) HWY_ATTR __attribute__((always_inline)) {
            return kPrecision == Precision::int16
                       ? in_units(sums[2 * index + half], left.units()[row + index],
                                  right.units() + column + half * kLanes)
                       : sums[2 * index + half];
        };
        if (index < rows) {
            store_sums(total(0), total(1), out, finish, row + index, column);
        }
    }
}

// A panel's lines are used out of order, so each band asks for a part of the next panel ahead of time.
void multiply_sparse(const SparseMatrix& left, const PackedMatrix& right, const MatrixView& out,
                     const Finish& finish) {
    constexpr size_t kWordsACacheLine = kCacheLineBytes / sizeof(uint32_t);
    constexpr std::array kByPrecision = {multiply_band<Precision::float32>,
                                         multiply_band<Precision::bfloat16>, multiply_band<Precision::int16>};
    const auto multiply_one = kByPrecision.at(static_cast<size_t>(right.precision()));
    const size_t bands = divide_up(out.rows, kBandRows);
    const size_t panel_words = right.lines() * kPanelColumns;
    for (size_t first = 0; first < out.columns; first += kPanelColumns) {
        const uint32_t* panel = right.panel(first / kPanelColumns);
        const size_t words_ahead = first + kPanelColumns < out.columns ? panel_words : 0;
        for (size_t band = 0, word = 0; band < bands; ++band) {
            for (; word * bands < words_ahead * (band + 1); word += kWordsACacheLine) {
                __builtin_prefetch(panel + panel_words + word, 0, 2);
            }
            for (size_t column = 0; column < kPanelColumns; column += 2 * kLanes) {
                multiply_one(left, right, band * kBandRows, first + column, out, finish);
            }
        }
    }
}

void convert_to_integers(const MatrixView source, const MatrixView out) {
    const FloatTag tag;
    for (size_t row = 0; row < out.rows; ++row) {
        const auto squares_of = [&](Floats factor) HWY_ATTR {
            std::array<Floats, 2> sums = {hn::Zero(tag), hn::Zero(tag)};
            for (size_t column = 0; column < out.columns; column += 2 * kLanes) {
                const Floats low = hn::Mul(load_floats(source, row, column), factor);
                const Floats high = hn::Mul(load_floats(source, row, column + kLanes), factor);
                sums = {hn::MulAdd(low, low, sums[0]), hn::MulAdd(high, high, sums[1])};
            }
            return hn::SumOfLanes(tag, hn::Add(sums[0], sums[1]));
        };
        const Floats unit = unit_for(squares_of(hn::Set(tag, 1)), squares_of);
        const Floats scale = inverse(unit);
        out.units[row] = hn::GetLane(unit);
        for (size_t column = 0; column < out.columns; column += 2 * kLanes) {
            hn::StoreU(hn::OrderedDemote2To(ShortTag(), load_integers(source, row, column, scale),
                                            load_integers(source, row, column + kLanes, scale)),
                       ShortTag(), reinterpret_cast<int16_t*>(out.at(row, column)));
        }
    }
}

void convert_rows(const MatrixView& source, const MatrixView& out, const Finish& finish) {
    if (out.precision == Precision::int16) {
        convert_to_integers(source, out);
        return;
    }
    for (size_t row = 0; row < out.rows; ++row) {
        for (size_t column = 0; column < out.columns; column += 2 * kLanes) {
            store_sums(load_floats(source, row, column), load_floats(source, row, column + kLanes), out,
                       finish, row, column);
        }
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
