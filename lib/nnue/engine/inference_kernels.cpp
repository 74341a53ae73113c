#include "nnue/engine/inference_kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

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
template <size_t kVectors, typename Tag, typename Number>
HWY_INLINE size_t update_tiles(Tag tag, size_t start, std::span<Number> sums, Rows<Number> added,
                               Rows<Number> removed) {
    constexpr size_t kLanes = hn::MaxLanes(Tag());
    for (; start + kVectors * kLanes <= sums.size(); start += kVectors * kLanes) {
        std::array<hn::Vec<Tag>, kVectors> tile;
        for (size_t index = 0; index < kVectors; ++index) {
            tile[index] = hn::LoadU(tag, &sums[start + index * kLanes]);
        }
        for (const Number* row : added) {
            for (size_t index = 0; index < kVectors; ++index) {
                tile[index] = hn::Add(tile[index], hn::LoadU(tag, row + start + index * kLanes));
            }
        }
        for (const Number* row : removed) {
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

// With the numbers of rows fixed, the loop has no branch to mispredict.
template <size_t kAdded, size_t kRemoved>
void update_by_few(std::span<int16_t> sums, WeightRows added, WeightRows removed) {
    std::array<const int16_t*, kAdded + kRemoved> rows{};
    std::copy_n(removed.begin(), kRemoved, std::copy_n(added.begin(), kAdded, rows.begin()));
    for (size_t start = 0; start < sums.size(); start += kShortLanes) {
        Shorts sum = hn::LoadU(ShortTag(), &sums[start]);
        for (size_t index = 0; index < rows.size(); ++index) {
            const Shorts weights = hn::LoadU(ShortTag(), rows[index] + start);
            sum = index < kAdded ? hn::Add(sum, weights) : hn::Sub(sum, weights);
        }
        hn::StoreU(sum, ShortTag(), &sums[start]);
    }
}

void update_sums(std::span<int16_t> sums, WeightRows added, WeightRows removed) {
    // A move, a capture, a capture taken back, and one move in place of another.
    constexpr std::array kByFew = {std::array{update_by_few<1, 1>, update_by_few<1, 2>},
                                   std::array{update_by_few<2, 1>, update_by_few<2, 2>}};
    if (((added.size() - 1) | (removed.size() - 1)) < kByFew.size() && sums.size() % kShortLanes == 0) {
        kByFew[added.size() - 1][removed.size() - 1](sums, added, removed);
        return;
    }
    size_t done = update_tiles<8>(ShortTag(), 0, sums, added, removed);
    done = update_tiles<4>(ShortTag(), done, sums, added, removed);
    done = update_tiles<1>(ShortTag(), done, sums, added, removed);
    update_tiles<1>(hn::CappedTag<int16_t, 1>(), done, sums, added, removed);
}

void update_psqt(std::span<int32_t> sums, Rows<int32_t> added, Rows<int32_t> removed) {
    constexpr size_t kUsualStacks = 8;
    const size_t done = update_tiles<1>(hn::CappedTag<int32_t, kUsualStacks>(), 0, sums, added, removed);
    update_tiles<1>(hn::CappedTag<int32_t, 1>(), done, sums, added, removed);
}

HWY_INLINE Shorts load_clipped(const int16_t* sums, int16_t one) {
    return hn::Clamp(hn::LoadU(ShortTag(), sums), hn::Zero(ShortTag()), hn::Set(ShortTag(), one));
}

template <bool kMultiplies, bool kHasSpareBits>
void activate_as(std::span<const int16_t> sums, const int16_t* others, TransformerArithmetic arithmetic,
                 uint8_t* outputs) {
    const auto clipped = [&](const int16_t* values) {
        Shorts held = hn::LoadU(ShortTag(), values);
        if constexpr (kHasSpareBits) {
            held = hn::ShiftRightSame(hn::ShiftLeftSame(held, arithmetic.spare_bits), arithmetic.spare_bits);
        }
        return hn::Clamp(held, hn::Zero(ShortTag()), hn::Set(ShortTag(), arithmetic.ceiling));
    };
    const auto activated = [&](size_t unit) {
        const Shorts first = clipped(&sums[unit]);
        const Shorts product = kMultiplies ? hn::Mul(first, clipped(others + unit)) : first;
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

void activate_sums(std::span<const int16_t> sums, const int16_t* others, TransformerArithmetic arithmetic,
                   uint8_t* outputs) {
    constexpr std::array kKinds = {std::array{activate_as<false, false>, activate_as<false, true>},
                                   std::array{activate_as<true, false>, activate_as<true, true>}};
    kKinds[arithmetic.multiplies ? 1 : 0][arithmetic.spare_bits > 0 ? 1 : 0](sums, others, arithmetic,
                                                                             outputs);
}

using OutputBlock = std::array<hn::Vec<IntTag>, kOutputBlock / kIntLanes>;

// Each lane is one output, so nothing is summed across lanes. Two products of 127 and -128 cannot saturate.
HWY_INLINE void add_group(const uint8_t* inputs, const int8_t* weights, size_t input, OutputBlock& block) {
    const auto four = load_little<int32_t>(reinterpret_cast<const std::byte*>(inputs + input));
    const auto group = hn::BitCast(ByteTag(), hn::Set(IntTag(), four));
    weights += input * kOutputBlock;
    for (auto& sum : block) {
        const Shorts pairs =
            hn::SatWidenMulPairwiseAdd(ShortTag(), group, hn::LoadU(SignedByteTag(), weights));
        sum = hn::Add(sum, hn::WidenMulPairwiseAdd(IntTag(), pairs, hn::Set(ShortTag(), 1)));
        weights += kIntLanes * kInputGroup;
    }
}

// `groups` gives the place of the first input of each group that counts.
template <typename Groups>
HWY_INLINE void dense_over(const Groups& groups, std::span<const uint8_t> inputs, const int8_t* weights,
                           const int32_t* biases, std::span<int32_t> sums) {
    for (size_t first = 0; first < sums.size(); first += kOutputBlock) {
        OutputBlock block;
        OutputBlock second_block;  // Takes every second group, so that no addition waits for the last.
        for (size_t index = 0; index < block.size(); ++index) {
            block[index] = hn::LoadU(IntTag(), biases + first + index * kIntLanes);
            second_block[index] = hn::Zero(IntTag());
        }
        const int8_t* block_weights = weights + first * inputs.size();
        const size_t count = groups.size();
        for (size_t group = 0; group + 1 < count; group += 2) {
            add_group(inputs.data(), block_weights, groups[group], block);
            add_group(inputs.data(), block_weights, groups[group + 1], second_block);
        }
        if (count % 2 == 1) {
            add_group(inputs.data(), block_weights, groups[count - 1], block);
        }
        for (size_t index = 0; index < block.size(); ++index) {
            hn::StoreU(hn::Add(block[index], second_block[index]), IntTag(),
                       &sums[first + index * kIntLanes]);
        }
    }
}

void dense_layer(std::span<const uint8_t> inputs, const int8_t* weights, const int32_t* biases,
                 std::span<int32_t> sums) {
    const auto groups = std::views::iota(size_t{0}, inputs.size() / kInputGroup) |
                        std::views::transform([](size_t group) { return group * kInputGroup; });
    dense_over(groups, inputs, weights, biases, sums);
}

// Groups are tested eight at a time. For each outcome, the places of those that are not all zero.
constexpr size_t kTestedGroups = kSparseInputMultiple / kInputGroup;
constexpr auto kActivePlaces = [] {
    std::array<std::array<uint16_t, kTestedGroups>, 1 << kTestedGroups> places{};
    for (size_t outcome = 0; outcome < places.size(); ++outcome) {
        size_t count = 0;
        for (size_t bits = outcome; bits != 0; bits &= bits - 1) {
            places[outcome][count++] = static_cast<uint16_t>(std::countr_zero(bits) * kInputGroup);
        }
    }
    return places;
}();

void sparse_layer(std::span<const uint8_t> inputs, const int8_t* weights, const int32_t* biases,
                  std::span<int32_t> sums) {
    const hn::CappedTag<int32_t, kTestedGroups> group_tag;
    const hn::Repartition<uint8_t, decltype(group_tag)> input_tag;
    const hn::FixedTag<uint16_t, kTestedGroups> place_tag;
    std::array<uint16_t, kMostSparseInputs / kInputGroup> active;
    size_t count = 0;
    auto start = hn::Zero(place_tag);
    for (size_t input = 0; input < inputs.size(); input += kSparseInputMultiple) {
        uint64_t outcome = 0;
        for (size_t group = 0; group < kTestedGroups; group += hn::MaxLanes(group_tag)) {
            const auto groups =
                hn::BitCast(group_tag, hn::LoadU(input_tag, &inputs[input + group * kInputGroup]));
            outcome |= hn::BitsFromMask(group_tag, hn::Gt(groups, hn::Zero(group_tag))) << group;
        }
        hn::StoreU(hn::Add(start, hn::LoadU(place_tag, kActivePlaces[outcome].data())), place_tag,
                   &active[count]);
        count += std::popcount(outcome);
        start = hn::Add(start, hn::Set(place_tag, kSparseInputMultiple));
    }
    dense_over(std::span(active).first(count), inputs, weights, biases, sums);
}

int32_t product_dot(std::span<const int16_t> sums, const int16_t* others, int16_t one,
                    const int16_t* weights) {
    auto totals = hn::Zero(IntTag());
    size_t unit = 0;
    // A square needs half the loads.
    for (; others == sums.data() && unit + kShortLanes <= sums.size(); unit += kShortLanes) {
        const Shorts clipped = load_clipped(&sums[unit], one);
        const Shorts weighted = hn::Mul(clipped, hn::LoadU(ShortTag(), weights + unit));
        totals = hn::Add(totals, hn::WidenMulPairwiseAdd(IntTag(), weighted, clipped));
    }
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

template <bool kSquares>
void clip_sums(std::span<const int32_t> sums, int shift, int32_t ceiling, int32_t* results, uint8_t* bytes) {
    const hn::Rebind<uint8_t, IntTag> narrow;
    for (size_t start = 0; start < sums.size(); start += kIntLanes) {
        auto values = hn::LoadU(IntTag(), sums.data() + start);
        if constexpr (kSquares) {
            values = hn::Clamp(values, hn::Set(IntTag(), -kLargestRoot), hn::Set(IntTag(), kLargestRoot));
            values = hn::Mul(values, values);
        }
        values = hn::Clamp(hn::ShiftRightSame(values, shift), hn::Zero(IntTag()), hn::Set(IntTag(), ceiling));
        hn::StoreU(values, IntTag(), results + start);
        hn::StoreU(hn::DemoteTo(narrow, values), narrow, bytes + start);
    }
}

// Returns where it had to stop.
template <size_t kVectors, typename Tag, typename Number>
HWY_INLINE size_t sum_columns(Tag tag, size_t start, std::span<const Number> inputs, const Number* weights,
                              std::span<Number> sums) {
    constexpr size_t kLanes = hn::MaxLanes(Tag());
    for (; start + kVectors * kLanes <= sums.size(); start += kVectors * kLanes) {
        std::array<hn::Vec<Tag>, kVectors> tile;
        tile.fill(hn::Zero(tag));
        for (size_t input = 0; input < inputs.size(); ++input) {
            for (size_t index = 0; index < kVectors; ++index) {
                const auto column = hn::LoadU(tag, weights + input * sums.size() + start + index * kLanes);
                tile[index] = hn::Add(tile[index], hn::Mul(hn::Set(tag, inputs[input]), column));
            }
        }
        for (size_t index = 0; index < kVectors; ++index) {
            hn::StoreU(tile[index], tag, &sums[start + index * kLanes]);
        }
    }
    return start;
}

template <typename Number>
void column_layer(std::span<const Number> inputs, const Number* weights, std::span<Number> sums) {
    size_t done = sum_columns<4>(hn::ScalableTag<Number>(), 0, inputs, weights, sums);
    done = sum_columns<1>(hn::ScalableTag<Number>(), done, inputs, weights, sums);
    sum_columns<1>(hn::CappedTag<Number, 1>(), done, inputs, weights, sums);
}

InferenceKernels target_inference_kernels() {
    return {update_sums,      update_psqt,     activate_sums,       dense_layer,           sparse_layer,
            clip_sums<false>, clip_sums<true>, column_layer<float>, column_layer<int32_t>, product_dot};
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
