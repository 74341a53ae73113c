// The flags of train-step, and their values once parsed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/command.h"
#include "core/log.h"
#include "core/options.h"
#include "parallel/launch.h"
#include "train/learner.h"
#include "train/loop/run_defaults.h"
#include "train/net_catalogue.h"
#include "train/run/run_state.h"
#include "train/run/settings_record.h"
#include "train/run/weight_average.h"
#include "train/schedule.h"

namespace plyline::train {

// How often something happens: every so many steps, every so many seconds, or with both 0, never.
struct Period {
    uint64_t steps = 0;
    double seconds = 0;

    bool is_due(uint64_t step, double seconds_since_last) const {
        return (steps > 0 && step % steps == 0) || (seconds > 0 && seconds_since_last >= seconds);
    }
};

struct TrainSettings {
    const NetCatalogue* catalogue = nullptr;
    std::string run;
    std::optional<std::string> init;
    LearnerRequest learner;
    uint64_t seed = 0;

    stream::Encoding encoding;
    bool listens = false;
    std::string input;          // Of a lone stream.
    size_t batch_size = 0;      // 0 takes the stream's own.
    size_t batches_a_step = 1;  // Of each rank.
    size_t ranks = 1;

    size_t stage = 0;  // From 1, if the recipe has stages. The length and the schedules are then this one's.
    bool restarts_optimiser = false;  // As that stage begins.

    RunLength length;
    std::optional<double> total_seconds;  // In its place.
    bool is_length_stated = false;        // By the user, and not a default.
    uint64_t epoch_size = 1;
    std::optional<uint64_t> more_steps;
    std::optional<double> max_seconds;
    Schedule schedule;
    RunLength schedule_length;  // If it is not the total.
    AverageSettings average;

    std::optional<std::string> validation_file;
    size_t validation_size = 0;
    std::string validation_measure;  // Losses are comparable only while this stays the same.
    Period validate_every;
    Period save_every;
    Period log_every;
    size_t kept_checkpoints = 0;  // 0 keeps all.

    SettingsRecord record;
    std::string settings_text;

    // The total, in whichever way it was given, for a run that has come so far.
    RunLength length_at(const RunState& state) const;
    RunLength schedule_length_at(const RunState& state) const {
        return schedule_length.is_set() ? schedule_length : length_at(state);
    }
    bool is_finished(const RunState& state) const {
        return length_at(state).is_reached(state.done_in_stage());
    }

    // Throws UsageError, naming the difference, if the run has another net.
    void check_net(const std::string& held) const;
};

// "auto", "cpu" or "cuda:N", from --device.
std::string parse_device(const Options& options);

// Without those of the optimisers and the families.
std::vector<Flag> training_flags();

// The net as typed. `options` first gains the flags that the run was last given, and if those name no net,
// that of --init.
std::string choose_net(Options& options, const std::function<std::string()>& net_of_init);

// Also gives `options` the defaults, the net's recipe among them, for the learner to read.
TrainSettings parse_train_settings(Options& options, const NetCatalogue& catalogue, Log& log,
                                   const parallel::Launch& launch = {}, const DefaultSources& defaults = {});

}  // namespace plyline::train
