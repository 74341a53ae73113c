// A run's total that is given as a time, in the terms that the schedules follow.
#pragma once

#include <algorithm>

#include "train/schedule.h"

namespace plyline::train {

// The samples that the run comes to at its mean speed so far. The share of them that is done is therefore
// the share of the time that is used.
inline RunLength timed_length(double total_seconds, double used_seconds, RunPosition done) {
    constexpr double kMostSamples = 0x1p63;
    if (used_seconds >= total_seconds) {
        return {.samples = done.samples};
    }
    const double samples =
        used_seconds > 0 ? static_cast<double>(done.samples) * total_seconds / used_seconds : kMostSamples;
    return {.samples = std::max(done.samples + 1, static_cast<uint64_t>(std::min(samples, kMostSamples)))};
}

}  // namespace plyline::train
