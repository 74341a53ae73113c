// The language of kernel bodies, which nvcc compiles for a GPU and any other compiler for a simulated grid.
//
// A kernel is a struct of arguments with warps(), the size of its grid, and operator()(Warp), the program of
// one warp. That program may only read and compute until it enters a phase: each_lane(), once() or a sum.
// A phase sees all that the warp's earlier phases wrote. Warps share memory through atomics alone.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define PLYLINE_ON_GPU __device__ __forceinline__
// An array stays in registers only if every index is known to the compiler.
#define PLYLINE_UNROLLED _Pragma("unroll")
// Unrolled, a loop can need more registers than there are.
#define PLYLINE_ROLLED _Pragma("unroll 1")
#else
#define PLYLINE_ON_GPU inline
#define PLYLINE_UNROLLED
#define PLYLINE_ROLLED
#endif

namespace plyline::gpu {

inline constexpr uint32_t kLanes = 32;
inline constexpr size_t kWidestAccess = 16;

constexpr uint32_t warps_for(size_t items, size_t items_a_warp = kLanes) {
    return static_cast<uint32_t>((items + items_a_warp - 1) / items_a_warp);
}

// Neighbouring values that one lane moves with the widest instructions.
template <typename Item, size_t Count>
struct alignas(sizeof(Item) * Count < kWidestAccess ? sizeof(Item) * Count : kWidestAccess) Pack {
    std::array<Item, Count> items;

    PLYLINE_ON_GPU Item& operator[](size_t index) { return items[index]; }
    PLYLINE_ON_GPU const Item& operator[](size_t index) const { return items[index]; }
};

using Four = Pack<float, 4>;
using Eight = Pack<float, 8>;

template <size_t Count, typename Item>
PLYLINE_ON_GPU Pack<Item, Count> load(const Item* from) {
    return *reinterpret_cast<const Pack<Item, Count>*>(from);
}

template <size_t Count, typename Item>
PLYLINE_ON_GPU void store(Item* to, const Pack<Item, Count>& values) {
    *reinterpret_cast<Pack<Item, Count>*>(to) = values;
}

// The pack of make(0), make(1) and so on.
template <size_t Count, typename Make>
PLYLINE_ON_GPU auto pack_of(const Make& make) {
    Pack<decltype(make(0U)), Count> values;
    PLYLINE_UNROLLED
    for (uint32_t index = 0; index < Count; ++index) {
        values[index] = make(index);
    }
    return values;
}

// The upper half of a float, rounded to the nearest even.
struct Bfloat16 {
    uint16_t bits;

    static PLYLINE_ON_GPU Bfloat16 of(float value) {
        uint32_t word = 0;
        std::memcpy(&word, &value, sizeof word);
        // A GPU's NaN has every bit of its fraction set, and would carry into the sign.
        const uint32_t half = (word & 0x7FFFFFFF) > 0x7F800000 ? 0 : 0x7FFF + ((word >> 16) & 1);
        return {static_cast<uint16_t>((word + half) >> 16)};
    }

    PLYLINE_ON_GPU float value() const {
        const uint32_t word = uint32_t{bits} << 16;
        float widened = 0;
        std::memcpy(&widened, &word, sizeof widened);
        return widened;
    }
};

}  // namespace plyline::gpu

#ifdef __CUDACC__
#include "gpu/warp_cuda.h"
#else
#include "gpu/warp_simulated.h"
#endif
