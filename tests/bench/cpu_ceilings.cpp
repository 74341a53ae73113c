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

// Each pass goes once over the values, and leaves its result in them.
template <size_t kChains, bool kMultiplies>
HWY_NOINLINE void accumulate(std::span<float> values) {
    std::array<hn::Vec<Tag>, kChains> sums;
    for (size_t chain = 0; chain < kChains; ++chain) {
        sums[chain] = hn::Load(kTag, &values[chain * kLanes]);
    }
    for (size_t index = 0; index + kChains * kLanes <= values.size(); index += kChains * kLanes) {
        HWY_UNROLL(16)
        for (size_t chain = 0; chain < kChains; ++chain) {
            const auto value = hn::Load(kTag, &values[index + (kMultiplies ? 0 : chain * kLanes)]);
            sums[chain] = kMultiplies ? hn::MulAdd(value, value, sums[chain]) : hn::Add(value, sums[chain]);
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
    fmt::print(R"({{"instruction_set": "{}", "flops": {:.4g}, "l1_bytes": {:.4g}, "l2_bytes": {:.4g}, )"
               R"("memory_bytes": {:.4g}, "roots_and_divisions": {:.4g}}})"
               "\n",
               hwy::TargetName(HWY_TARGET), 2 * values_a_second(accumulate<12, true>, kInL1),
               sizeof(float) * values_a_second(accumulate<12, false>, kInL1),
               sizeof(float) * values_a_second(accumulate<12, false>, kInL2),
               2 * sizeof(float) * values_a_second(change<false>, kInMemory),  // Read, and written back.
               values_a_second(change<true>, kInL1));
}

}  // namespace
}  // namespace plyline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plyline {

HWY_EXPORT(print_ceilings);

static void run() {
    HWY_DYNAMIC_DISPATCH(print_ceilings)();
}

}  // namespace plyline

int main() try { plyline::run(); } catch (const std::exception& error) {
    std::fprintf(stderr, "cpu-ceilings: %s\n", error.what());
    return 1;
}
#endif
