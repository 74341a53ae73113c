// A warp on a GPU, where each thread is one lane. Part of warp.h.
#pragma once

namespace plyline::gpu::inline cuda_warp {

// A variable that each lane keeps from one phase to the next.
template <typename Value>
struct PerLane {
    Value own;

    PLYLINE_ON_GPU Value& operator[](uint32_t /*lane*/) { return own; }
};

struct Warp {
    uint32_t number;

    template <typename Phase>
    PLYLINE_ON_GPU void each_lane(const Phase& phase) const {
        __syncwarp();
        phase(threadIdx.x % kLanes);
        __syncwarp();
    }

    template <typename Phase>
    PLYLINE_ON_GPU void once(const Phase& phase) const {
        each_lane([&](uint32_t lane) {
            if (lane == 0) {
                phase();
            }
        });
    }

    // Of what the lanes return, in a fixed order.
    template <typename Phase>
    PLYLINE_ON_GPU float sum(const Phase& phase) const {
        float total = phase(threadIdx.x % kLanes);
        PLYLINE_UNROLLED
        for (uint32_t distance = kLanes / 2; distance > 0; distance /= 2) {
            total += __shfl_xor_sync(0xFFFFFFFF, total, distance);
        }
        return total;
    }

    // Each lane has 32 terms, and lane n gets the sum of all the lanes' term n. That takes 31 shuffles, where
    // 32 calls of sum() take 160.
    PLYLINE_ON_GPU PerLane<float> sum_each(PerLane<Pack<float, kLanes>> terms) const {
        return {sum_halves(terms.own)};
    }

    template <size_t Count>
    static PLYLINE_ON_GPU float sum_halves(const Pack<float, Count>& terms) {
        if constexpr (Count == 1) {
            return terms[0];
        } else {
            const bool keeps_upper = (threadIdx.x & Count / 2) != 0;
            return sum_halves(pack_of<Count / 2>([&](uint32_t index) {
                const float lower = terms[index];
                const float upper = terms[Count / 2 + index];
                return (keeps_upper ? upper : lower) +
                       __shfl_xor_sync(0xFFFFFFFF, keeps_upper ? lower : upper, Count / 2);
            }));
        }
    }
};

// Returns what was there before.
template <typename Number>
PLYLINE_ON_GPU Number add_atomically(Number* total, Number term) {
    return atomicAdd(total, term);
}

PLYLINE_ON_GPU void add_atomically(float* totals, const Eight& terms) {
#if __CUDA_ARCH__ >= 900
    atomicAdd(reinterpret_cast<float4*>(totals), make_float4(terms[0], terms[1], terms[2], terms[3]));
    atomicAdd(reinterpret_cast<float4*>(totals) + 1, make_float4(terms[4], terms[5], terms[6], terms[7]));
#else
    PLYLINE_UNROLLED
    for (uint32_t index = 0; index < 8; ++index) {
        atomicAdd(totals + index, terms[index]);
    }
#endif
}

inline constexpr uint32_t kWarpsABlock = 4;

template <typename Kernel>
__global__ __launch_bounds__(kWarpsABlock* kLanes) void run_grid(const __grid_constant__ Kernel kernel,
                                                                 uint32_t warps) {
    const uint32_t number = blockIdx.x * kWarpsABlock + threadIdx.x / kLanes;
    if (number < warps) {
        kernel(Warp{number});
    }
}

// On the default stream of the thread's device.
template <typename Kernel>
void launch(const Kernel& kernel) {
    run_grid<<<warps_for(kernel.warps(), kWarpsABlock), kWarpsABlock * kLanes>>>(kernel, kernel.warps());
}

}  // namespace plyline::gpu::inline cuda_warp
