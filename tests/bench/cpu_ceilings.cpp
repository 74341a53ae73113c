// Measures the most that one core can do with its widest vectors, and prints it as JSON. Each figure is a
// rate a second, and the best of several tries.
#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/page_buffer.h"
#include "core/stopwatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/cpu_ceilings.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace plyline::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
constexpr Tag kTag;
constexpr size_t kLanes = hn::MaxLanes(kTag);

enum class Work : uint8_t { addition, float_product, int16_product };

// A product of 16-bit numbers takes the floats' bits as pairs of them.
template <Work kWork>
HWY_INLINE hn::Vec<Tag> add_to(hn::Vec<Tag> sum, hn::Vec<Tag> value) {
    if constexpr (kWork == Work::addition) {
        return hn::Add(value, sum);
    } else if constexpr (kWork == Work::float_product) {
        return hn::MulAdd(value, value, sum);
    } else {
        const hn::RebindToSigned<Tag> wide;
        const auto pairs = hn::BitCast(hn::Repartition<int16_t, Tag>(), value);
        auto other = hn::Zero(wide);
        const auto first = hn::ReorderWidenMulAccumulate(wide, pairs, pairs, hn::BitCast(wide, sum), other);
        return hn::BitCast(kTag, hn::RearrangeToOddPlusEven(first, other));
    }
}

// Each pass goes once over the values, and leaves its result in them.
template <Work kWork>
HWY_NOINLINE void accumulate(std::span<float> values) {
    // Integers are added without delay, and more chains of them would not stay in registers.
    constexpr size_t kChains = kWork == Work::int16_product ? 6 : 12;
    std::array<hn::Vec<Tag>, kChains> sums;
    for (size_t chain = 0; chain < kChains; ++chain) {
        sums[chain] = hn::Load(kTag, &values[chain * kLanes]);
    }
    for (size_t index = 0; index + kChains * kLanes <= values.size(); index += kChains * kLanes) {
        HWY_UNROLL(16)
        for (size_t chain = 0; chain < kChains; ++chain) {
            sums[chain] = add_to<kWork>(
                sums[chain],
                hn::Load(kTag, &values[index + (kWork == Work::float_product ? 0 : chain * kLanes)]));
        }
    }
    for (size_t chain = 0; chain < kChains; ++chain) {
        hn::Store(sums[chain], kTag, &values[chain * kLanes]);
    }
}

template <bool kDivides>
HWY_NOINLINE void change(std::span<float> values) {
    const auto one = hn::Set(kTag, 1);
    for (size_t index = 0; index < values.size(); index += kLanes) {
        const auto raised = hn::Add(hn::Load(kTag, &values[index]), one);
        hn::Store(kDivides ? hn::Div(one, hn::Sqrt(raised)) : raised, kTag, &values[index]);
    }
}

double values_a_second(void (*pass)(std::span<float>), size_t kibibytes) {
    constexpr int kTries = 20;
    constexpr size_t kValuesATry = size_t{1} << 26;
    PageBuffer<float> values(kibibytes * 1024 / sizeof(float));
    std::ranges::fill(values.span(), 0.0F);
    const size_t passes = std::max<size_t>(kValuesATry / values.size(), 1);
    double best = 0;
    for (int attempt = 0; attempt < kTries; ++attempt) {
        const Stopwatch clock;
        for (size_t count = 0; count < passes; ++count) {
            pass(values.span());
        }
        best = std::max(best, static_cast<double>(passes * values.size()) / clock.seconds());
    }
    return best;
}

void print_ceilings() {
    constexpr size_t kInL1 = 24;
    constexpr size_t kInL2 = 192;
    constexpr size_t kInMemory = size_t{512} << 10;
    const std::array<std::pair<const char*, double>, 6> ceilings = {{
        {"flops", 2 * values_a_second(accumulate<Work::float_product>, kInL1)},
        {"int16_ops", 4 * values_a_second(accumulate<Work::int16_product>, kInL1)},
        {"l1_bytes", sizeof(float) * values_a_second(accumulate<Work::addition>, kInL1)},
        {"l2_bytes", sizeof(float) * values_a_second(accumulate<Work::addition>, kInL2)},
        {"memory_bytes", 2 * sizeof(float) * values_a_second(change<false>, kInMemory)},  // In and out.
        {"roots_and_divisions", values_a_second(change<true>, kInL1)},
    }};
    fmt::print(R"({{"instruction_set": "{}")", hwy::TargetName(HWY_TARGET));
    for (const auto& [name, rate] : ceilings) {
        fmt::print(R"(, "{}": {:.4g})", name, rate);
    }
    fmt::print("}}\n");
}

}  // namespace
}  // namespace plyline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plyline {
namespace {

HWY_EXPORT(print_ceilings);

void run() {
    HWY_DYNAMIC_DISPATCH(print_ceilings)();
}

}  // namespace
}  // namespace plyline

int main() try { plyline::run(); } catch (const std::exception& error) {
    std::fprintf(stderr, "cpu-ceilings: %s\n", error.what());
    return 1;
}
#endif
