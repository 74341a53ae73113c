// All the stages of the recipe on a command line of train-step, each as --stage would choose it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "train/loop/stage_order.h"

namespace plyline {

// One that has the flags of both train-step and batch-stream.
Command pipeline_command();

// The flags of both tools in one stage.
Options options_of_stage(std::span<const std::string> arguments, size_t number, const std::string& net);

// `options` are those of `arguments`, and have the net. Throws UsageError for a mistake in any stage.
std::vector<train::RecipeStage> read_stages(std::span<const std::string> arguments, const Options& options);

}  // namespace plyline
