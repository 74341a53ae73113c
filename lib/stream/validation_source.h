// The samples to validate on, which may be too many to keep in memory.
#pragma once

#include <functional>

#include "stream/batch.h"

namespace plyline::stream {

// Up to so many samples are compared with each other, so that none counts twice. That takes memory for each.
inline constexpr size_t kMostDistinctSamples = 10'000'000;

// Takes a batch, which is valid for the call, and says whether it wants more.
using BatchVisitor = std::function<bool(const Batch&)>;

struct ValidationSource {
    // Gives the same batches from the first on, each time. If that takes work, a stop signal soon makes it
    // throw Interrupted.
    std::function<void(const BatchVisitor&)> read;
    bool is_repeatable = true;  // A pipe can be read only once.
};

ValidationSource source_of(ValidationSet set);

}  // namespace plyline::stream
