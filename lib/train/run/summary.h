// What one invocation of the trainer did.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "train/figures.h"
#include "train/schedule.h"

namespace plyline::train {

enum class StopReason { total, more_steps, max_time, end_of_stream, request, signal };

std::string_view reason_name(StopReason reason);

// "stream" or "learner", by the share of its time that the learner waits for batches.
std::string_view slow_side(double wait_share);

// Sums over a stretch of steps.
struct Tally {
    uint64_t steps = 0;
    uint64_t samples = 0;
    double loss_sum = 0;
    double seconds = 0;
    double waited_seconds = 0;

    double loss() const { return steps > 0 ? loss_sum / static_cast<double>(steps) : 0; }
    double samples_per_second() const { return seconds > 0 ? static_cast<double>(samples) / seconds : 0; }
    double wait_share() const { return seconds > 0 ? waited_seconds / seconds : 0; }
};

struct Summary {
    StopReason reason = StopReason::total;
    RunPosition done;
    double seconds = 0;          // Spent training, over all invocations.
    Tally work;                  // Of this invocation.
    std::optional<double> loss;  // Of its last line of metrics.
    std::optional<double> validation_loss;
    std::optional<double> passes;
    std::vector<Figure> figures;  // Of that line too.
    std::optional<bool> have_ranks_drifted;
};

// For the log: the speed, and which side of the pipeline holds it back.
std::string describe_speed(const Tally& work);

// One line, with its ending.
std::string summary_json(const Summary& summary, const std::string& run, const std::string& net);

}  // namespace plyline::train
