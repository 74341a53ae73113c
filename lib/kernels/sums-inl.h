// A product's sums in registers: adding to them, and finishing and storing them. Part of product_kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using WordTag = hn::RebindToUnsigned<FloatTag>;
using NarrowTag = hn::Rebind<hwy::bfloat16_t, FloatTag>;
using PairTag = hn::Repartition<hwy::bfloat16_t, FloatTag>;
using IntTag = hn::RebindToSigned<FloatTag>;
using ShortTag = hn::Repartition<int16_t, FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Words = hn::Vec<WordTag>;

inline constexpr size_t kLanes = hn::MaxLanes(FloatTag());
inline constexpr size_t kCacheLineBytes = 64;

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

}  // namespace plyline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
