// Holds a run to the stages of its recipe: they are trained in order, and one that is finished stays as it
// was.
#pragma once

#include <span>

#include "core/log.h"
#include "core/recipe_stages.h"
#include "train/loop/train_settings.h"
#include "train/run/run_state.h"

namespace plyline::train {

struct RecipeStage {
    StageHeading heading;
    SettingsRecord keys;  // Those given to it that decide the weights, the stream's among them.
    TrainSettings settings;
};

// Of the `flags` that `options` give.
SettingsRecord keys_of_stage(std::span<const Flag> flags, const Options& options);

// Throws UsageError if the recipe no longer says what the run has finished. A run that began without stages
// is in the first.
size_t count_finished_stages(std::span<const RecipeStage> stages, const RunState& state, Log& log);

// Puts the run in the stage of `settings`, if they have one. Returns false, with no change, if the run is
// beyond that stage, and throws UsageError if an earlier one must come first.
bool enter_stage(const TrainSettings& settings, std::span<const RecipeStage> stages, RunState& state,
                 Log& log);

}  // namespace plyline::train
