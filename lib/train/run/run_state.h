// What a checkpoint holds of a run: the loop's own state as metadata, and the learner's as tensors.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "stream/batch.h"
#include "train/formats/checkpoint.h"
#include "train/learner.h"
#include "train/net_formats.h"
#include "train/run/checkpoint_source.h"
#include "train/run/run_checkpoints.h"
#include "train/run/settings_record.h"
#include "train/run/stage_mark.h"
#include "train/run/weight_average.h"
#include "train/schedule.h"

namespace plyline::train {

struct Validation {
    std::string set;  // Equal for equal samples and an equal measure.
    double loss = 0;
    std::vector<Figure> figures;  // A checkpoint does not keep them.
};

// Schedules and random numbers have no state of their own: they follow from the settings and the position.
struct RunState {
    SettingsRecord settings;
    RunPosition done;
    uint64_t optimiser_steps = 0;
    uint64_t batch_size = 0;               // Of the last step.
    uint64_t ranks = 1;                    // Likewise. If there were several, each has one of the cursors.
    double seconds = 0;                    // Wall clock from the first step on, over all invocations.
    double rate_factor = 1;                // What train-ctl has multiplied the schedule's rate by.
    std::vector<stream::Cursor> cursors;   // One for each stream, the most recently used last.
    std::optional<Validation> validation;  // Of these very weights, or of their mean.
    WeightAverage average;
    std::optional<BestWeights> best;
    // These two are known once a step has come from a stream of data files.
    std::optional<double> passes;            // How often each usable position has been trained on.
    std::optional<double> validation_share;  // The least that any of the run's streams has held out.
    StageMark stage;
    std::vector<SettingsRecord> stage_keys;  // What each stage so far was given, this one included.
    std::vector<uint64_t> stage_ends;        // The last step of each earlier one.

    // All that is done, for a run without stages.
    RunPosition done_in_stage() const { return stage.part_of(done); }
    // Whether it has the weights of one stage, and no step of the next.
    bool is_between_stages() const { return stage.number > 1 && done_in_stage().steps == 0; }
};

// It refers to both arguments.
CheckpointSource checkpoint_of(const RunState& state, const Learner& learner);

// All but the average, which needs the learner, and the best weights, which need the run.
RunState read_run_state(const Checkpoint& checkpoint);

void load_all_tensors(const Checkpoint& checkpoint, Learner& learner);

// The optimiser starts afresh.
void load_weights(const Checkpoint& checkpoint, Learner& learner);
void load_weights(const Weights& weights, Learner& learner);

// Throws Error unless they are of this net.
void check_net(const FoundWeights& found, const LearnerRequest& request);

// Gives a new learner the weights that were found, which must be of its net, or else those of its seed.
void start_weights(const std::optional<FoundWeights>& found, const LearnerRequest& request, Learner& learner);

}  // namespace plyline::train
