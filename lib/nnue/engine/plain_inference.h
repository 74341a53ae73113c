// The engine's integer inference in plain loops: the reference for the SIMD code, and the judge of overflow.
#pragma once

#include <cstdint>

#include "nnue/engine/active_rows.h"
#include "nnue/engine/integer_net.h"

namespace plyline::nnue {

// The largest sizes that an engine's integers must hold, had they all the bits they need.
struct Peaks {
    int64_t accumulator = 0;  // The engine gives these 16 bits.
    int64_t sum = 0;          // Everything after the accumulators: 32 bits.
};

struct PlainResult {
    int32_t value = 0;  // For the side to move. Accumulators and layers' sums wrap round, as in an engine.
    Peaks peaks;
};

PlainResult evaluate_plainly(const IntegerNet& net, const ActiveRows& rows);

// No position at all gives an accumulator a larger peak. Real ones stay well short of it.
int64_t accumulator_bound(const IntegerNet& net);

}  // namespace plyline::nnue
