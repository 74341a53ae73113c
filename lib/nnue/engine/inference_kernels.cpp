#include "nnue/engine/inference_kernels.h"

#include <algorithm>
#include <array>

#include "core/bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nnue/engine/inference_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using ShortTag = hn::ScalableTag<int16_t>;
using IntTag = hn::Repartition<int32_t, ShortTag>;
using ByteTag = hn::Repartition<uint8_t, ShortTag>;
using SignedByteTag = hn::Repartition<int8_t, ShortTag>;
using Shorts = hn::Vec<ShortTag>;

constexpr size_t kShortLanes = hn::MaxLanes(ShortTag());
constexpr size_t kIntLanes = hn::MaxLanes(IntTag());

// Keeps kVectors vectors of sums in registers while every row goes by. Returns where it had to stop.
template <size_t kVectors, typename Tag>
HWY_INLINE size_t update_tiles(Tag tag, size_t start, std::span<int16_t> sums, WeightRows added,
                               WeightRows removed) {
    constexpr size_t kLanes = hn::MaxLanes(Tag());
    for (; start + kVectors * kLanes <= sums.size(); start += kVectors * kLanes) {
        std::array<hn::Vec<Tag>, kVectors> tile;
        for (size_t index = 0; index < kVectors; ++index) {
            tile[index] = hn::LoadU(tag, &sums[start + index * kLanes]);
        }
        for (const int16_t* row : added) {
            for (size_t index = 0; index < kVectors; ++index) {
                tile[index] = hn::Add(tile[index], hn::LoadU(tag, row + start + index * kLanes));
            }
        }
        for (const int16_t* row : removed) {
            for (size_t index = 0; index < kVectors; ++index) {
                tile[index] = hn::Sub(tile[index], hn::LoadU(tag, row + start + index * kLanes));
            }
        }
        for (size_t index = 0; index < kVectors; ++index) {
            hn::StoreU(tile[index], tag, &sums[start + index * kLanes]);
        }
    }
    return start;
}

void update_sums(std::span<int16_t> sums, WeightRows added, WeightRows removed) {
    size_t done = update_tiles<8>(ShortTag(), 0, sums, added, removed);
    done = update_tiles<4>(ShortTag(), done, sums, added, removed);
    done = update_tiles<1>(ShortTag(), done, sums, added, removed);
    update_tiles<1>(hn::CappedTag<int16_t, 1>(), done, sums, added, removed);
}

HWY_INLINE Shorts load_clipped(const int16_t* sums, int16_t one) {
    return hn::Clamp(hn::LoadU(ShortTag(), sums), hn::Zero(ShortTag()), hn::Set(ShortTag(), one));
}

void activate_sums(std::span<const int16_t> sums, const int16_t* others, TransformerArithmetic arithmetic,
                   uint8_t* outputs) {
    const auto clipped = [&](const int16_t* values) {
        const Shorts held = hn::ShiftLeftSame(hn::LoadU(ShortTag(), values), arithmetic.spare_bits);
        return hn::Clamp(hn::ShiftRightSame(held, arithmetic.spare_bits), hn::Zero(ShortTag()),
                         hn::Set(ShortTag(), arithmetic.ceiling));
    };
    const auto activated = [&](size_t unit) {
        const Shorts first = clipped(&sums[unit]);
        const Shorts product = arithmetic.multiplies ? hn::Mul(first, clipped(others + unit)) : first;
        // A product may need all 16 bits.
        const auto shifted =
            hn::ShiftRightSame(hn::BitCast(hn::RebindToUnsigned<ShortTag>(), product), arithmetic.shift);
        return hn::BitCast(ShortTag(), shifted);
    };
    size_t unit = 0;
    for (; unit + 2 * kShortLanes <= sums.size(); unit += 2 * kShortLanes) {
        hn::StoreU(hn::OrderedDemote2To(ByteTag(), activated(unit), activated(unit + kShortLanes)), ByteTag(),
                   outputs + unit);
    }
    for (; unit < sums.size(); ++unit) {
        outputs[unit] = static_cast<uint8_t>(arithmetic.activate(sums[unit], others[unit]));
    }
}

// Each lane is one output, so nothing is summed across lanes. Two products of 127 and -128 cannot saturate.
void dense_layer(std::span<const uint8_t> inputs, const int8_t* weights, const int32_t* biases,
                 std::span<int32_t> sums) {
    constexpr size_t kVectors = kOutputBlock / kIntLanes;
    const Shorts ones = hn::Set(ShortTag(), 1);
    const std::span<const std::byte> input_bytes = std::as_bytes(inputs);
    for (size_t first = 0; first < sums.size(); first += kOutputBlock) {
        std::array<hn::Vec<IntTag>, kVectors> block;
        for (size_t index = 0; index < kVectors; ++index) {
            block[index] = hn::LoadU(IntTag(), biases + first + index * kIntLanes);
        }
        for (size_t input = 0; input < inputs.size(); input += kInputGroup) {
            const auto group =
                hn::BitCast(ByteTag(), hn::Set(IntTag(), load_little<int32_t>(&input_bytes[input])));
            for (auto& sum : block) {
                const Shorts pairs =
                    hn::SatWidenMulPairwiseAdd(ShortTag(), group, hn::LoadU(SignedByteTag(), weights));
                sum = hn::Add(sum, hn::WidenMulPairwiseAdd(IntTag(), pairs, ones));
                weights += kIntLanes * kInputGroup;
            }
        }
        for (size_t index = 0; index < kVectors; ++index) {
            hn::StoreU(block[index], IntTag(), &sums[first + index * kIntLanes]);
        }
    }
}

int32_t product_dot(std::span<const int16_t> sums, const int16_t* others, int16_t one,
                    const int16_t* weights) {
    auto totals = hn::Zero(IntTag());
    size_t unit = 0;
    for (; unit + kShortLanes <= sums.size(); unit += kShortLanes) {
        const Shorts weighted =
            hn::Mul(load_clipped(&sums[unit], one), hn::LoadU(ShortTag(), weights + unit));
        totals =
            hn::Add(totals, hn::WidenMulPairwiseAdd(IntTag(), weighted, load_clipped(others + unit, one)));
    }
    int64_t total = hn::ReduceSum(IntTag(), totals);
    for (; unit < sums.size(); ++unit) {
        total += std::clamp<int64_t>(sums[unit], 0, one) * std::clamp<int64_t>(others[unit], 0, one) *
                 weights[unit];
    }
    return static_cast<int32_t>(total);
}

InferenceKernels target_inference_kernels() {
    return {update_sums, activate_sums, dense_layer, product_dot};
}

}  // namespace
}  // namespace plyline::nnue::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plyline::nnue {

HWY_EXPORT(target_inference_kernels);

InferenceKernels inference_kernels() {
    return HWY_DYNAMIC_DISPATCH(target_inference_kernels)();
}

}  // namespace plyline::nnue
#endif
