#include "train/schedule.h"

#include <cmath>
#include <numbers>

namespace plyline::train {

bool RunLength::is_reached(RunPosition done) const {
    return (steps && done.steps >= *steps) || (samples && done.samples >= *samples);
}

double RunLength::share(RunPosition done) const {
    if (is_reached(done)) {
        return 1;
    }
    if (steps) {
        return static_cast<double>(done.steps) / static_cast<double>(*steps);
    }
    return samples ? static_cast<double>(done.samples) / static_cast<double>(*samples) : 0;
}

double Schedule::rate(RunPosition done, const RunLength& length) const {
    double rate = initial_rate;
    if (kind == ScheduleKind::step) {
        const uint64_t drops = done.samples / gamma_samples;
        rate *= std::pow(gamma, static_cast<double>(drops));
    } else if (kind == ScheduleKind::cosine) {
        rate += (final_rate - initial_rate) * (1 - std::cos(std::numbers::pi * length.share(done))) / 2;
    }
    if (done.steps < warmup_steps) {
        rate *= static_cast<double>(done.steps + 1) / static_cast<double>(warmup_steps);
    }
    return rate;
}

}  // namespace plyline::train
