// The engine's integer inference in plain loops: the reference for the SIMD code, and the judge of overflow.
#pragma once

#include <cstdint>
#include <optional>

#include "nnue/engine/active_rows.h"
#include "nnue/engine/integer_net.h"
#include "nnue/engine/peaks.h"

namespace plyline::nnue {

struct PlainResult {
    int32_t value = 0;  // For the side to move. Accumulators and layers' sums wrap round, as in an engine.
    Peaks peaks;
};

PlainResult evaluate_plainly(const IntegerNet& net, const ActiveRows& rows);

// No position at all gives an accumulator a larger peak. Real ones stay well short of it. Nothing for a net
// with relations, of which so many can be active that a bound proves nothing.
std::optional<int64_t> accumulator_bound(const IntegerNet& net);

}  // namespace plyline::nnue
