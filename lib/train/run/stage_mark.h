// The stage of a recipe that a run is in. Its length and its schedules count from where it began.
#pragma once

#include <cstdint>
#include <string>

#include <fmt/format.h>

#include "train/schedule.h"

namespace plyline::train {

struct StageMark {
    uint64_t number = 0;  // From 1, and 0 for a run without stages.
    uint64_t count = 0;   // Of the recipe.
    std::string name;
    RunPosition start;
    double start_seconds = 0;

    RunPosition part_of(RunPosition done) const {
        return {done.steps - start.steps, done.samples - start.samples};
    }

    bool is_last() const { return number == count; }

    // "stage 2 of 3 (main)".
    std::string label() const {
        return fmt::format("stage {} of {}{}", number, count, name.empty() ? "" : " (" + name + ")");
    }
};

}  // namespace plyline::train
