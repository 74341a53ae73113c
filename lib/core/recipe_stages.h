// The [stage] sections of the recipe that a tool was given, and the one that --stage chooses.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "core/recipe_file.h"

namespace plyline {

// The flag that names a data file, as operands do on a command line.
inline constexpr const char* kDataFlag = "training-dataset";
// Options have this if the chosen stage names data of its own.
inline constexpr const char* kStageHasData = "[stage has data]";

struct StageHeading {
    size_t number = 0;  // From 1.
    std::string name;   // May be empty.
    std::string where;  // "FILE: line N".
};

Flag stage_flag();

// `heading` is the next one of the recipe.
void add_stage(const RecipeLine& heading, Options& options);

std::vector<StageHeading> stages_of(const Options& options);

// Nothing without --stage. Throws UsageError if that is neither the number nor the name of a stage.
std::optional<StageHeading> chosen_stage(const Options& options);

// For a program that trains. Throws UsageError if the recipe has stages and none is chosen.
void refuse_unchosen_stages(const Options& options, const std::string& advice);

// Calls `check`, and puts the chosen stage's place in front of an Error that names no line of its file.
void check_in_stage(const Options& options, const std::function<void()>& check);

}  // namespace plyline
