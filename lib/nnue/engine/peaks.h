// The largest sizes that an engine's integers must hold, had they all the bits they need.
#pragma once

#include <algorithm>
#include <cstdint>

namespace plyline::nnue {

// -32768 fits in 16 bits just as 32767 does.
inline void raise_peak(int64_t& peak, int64_t value) {
    peak = std::max(peak, value < 0 ? -value - 1 : value);
}

struct Peaks {
    // Notes a sum, and wraps it round as the engine does.
    int32_t hold_in_32_bits(int64_t value) {
        raise_peak(sum, value);
        return static_cast<int32_t>(value);
    }

    int64_t accumulator = 0;  // The engine gives these 16 bits.
    int64_t sum = 0;          // Everything after the accumulators: 32 bits.
    int64_t square = 0;       // Among those, the squares that are taken before a clamp.
};

}  // namespace plyline::nnue
