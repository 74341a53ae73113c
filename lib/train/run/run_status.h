// How a run is doing: what a trainer answers, what it leaves behind, and what its files show if it could not.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "train/run/stage_mark.h"
#include "train/schedule.h"

namespace plyline::train {

enum class RunPhase {
    starting,
    training,
    waiting,  // For batches.
    paused,
    unreachable,  // There is a trainer, but it does not answer us.
    finished,
    stopped,  // Short of its total, and saved.
    failed,
    killed,
};

std::string_view phase_name(RunPhase phase);

struct RunState;

struct RunStatus {
    RunPhase phase = RunPhase::starting;
    std::string detail;  // What ended it, or why it cannot be reached.
    std::string net;
    int process = 0;  // 0 without a trainer that answers.

    RunLength length;
    std::optional<double> total_seconds;  // In its place.
    uint64_t epoch_size = 1;
    RunPosition done;
    std::optional<uint64_t> saved_step;
    double seconds = 0;

    std::optional<double> loss;
    std::optional<double> validation_loss;
    std::optional<double> learning_rate;
    double rate_factor = 1;
    double samples_per_second = 0;  // Of its last seconds of training, as is the share.
    double wait_share = 0;
    std::optional<double> passes;  // Over the data.
    std::optional<uint64_t> best_step;
    std::optional<double> best_validation_loss;
    StageMark stage;  // The total and the progress are of this.

    // Takes from a run's state all that it tells.
    void take(const RunState& state);

    bool has_trainer() const { return phase < RunPhase::finished; }
    double epoch() const { return static_cast<double>(done.samples) / static_cast<double>(epoch_size); }

    // The total, in whichever way it was given.
    RunLength present_length() const;

    // From 0 to 1, if the run has a total.
    std::optional<double> progress() const;

    // Only while it trains towards a total.
    std::optional<double> seconds_left() const;

    // "stream" or "learner"; empty until there is a speed.
    std::string_view slow_stage() const;
};

// "0.25 passes", "377 passes".
std::string describe_passes(double passes);

// One JSON object, without a line ending. `name` is for messages.
std::string status_json(const RunStatus& status);
RunStatus parse_status(std::string_view json, std::string_view name);

// "training, step 1,200 (12%), loss 0.0312, ...". It holds text from the run's files as it is.
std::string describe_status(const RunStatus& status);

// The status with which the last invocation ended.
std::string outcome_path(const std::string& run);

bool is_run(const std::string& folder);

// For a run whose trainer does not answer. Reads a few kilobytes, however long the run is.
RunStatus status_from_files(const std::string& run);

}  // namespace plyline::train
