// A warp on the host, where a phase is a loop over the lanes. Part of warp.h; warp_cuda.h says what each
// function means.
#pragma once

#include <numeric>

namespace plyline::gpu::inline simulated_warp {

template <typename Value>
using PerLane = std::array<Value, kLanes>;

struct Warp {
    uint32_t number;

    // Every other warp runs its lanes backwards, so that a lane which relies on another gives wrong results.
    template <typename Phase>
    void each_lane(const Phase& phase) const {
        for (uint32_t turn = 0; turn < kLanes; ++turn) {
            phase(number % 2 == 0 ? turn : kLanes - 1 - turn);
        }
    }

    template <typename Phase>
    void once(const Phase& phase) const {
        phase();
    }

    template <typename Phase>
    float sum(const Phase& phase) const {
        PerLane<float> totals = {};
        each_lane([&](uint32_t lane) { totals[lane] = phase(lane); });
        for (uint32_t distance = kLanes / 2; distance > 0; distance /= 2) {
            for (uint32_t lane = 0; lane < distance; ++lane) {
                totals[lane] += totals[lane + distance];
            }
        }
        return totals[0];
    }

    PerLane<float> sum_each(const PerLane<Pack<float, kLanes>>& terms) const {
        PerLane<float> totals = {};
        each_lane(
            [&](uint32_t term) { totals[term] = sum([&](uint32_t lane) { return terms[lane][term]; }); });
        return totals;
    }
};

template <typename Number>
Number add_atomically(Number* total, Number term) {
    const Number before = *total;
    *total += term;
    return before;
}

inline void add_atomically(float* totals, const Eight& terms) {
    const Eight before = load<8>(totals);
    store(totals, pack_of<8>([&](uint32_t index) { return before[index] + terms[index]; }));
}

// Runs the warps one at a time, out of order as a GPU may.
template <typename Kernel>
void launch(const Kernel& kernel) {
    const uint64_t warps = kernel.warps();
    uint64_t stride = warps * 5 / 8;
    while (std::gcd(stride, warps) != 1) {
        ++stride;
    }
    for (uint64_t turn = 1; turn <= warps; ++turn) {
        kernel(Warp{static_cast<uint32_t>(turn * stride % warps)});
    }
}

}  // namespace plyline::gpu::inline simulated_warp
