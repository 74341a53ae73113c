// A run's flags as text: what its settings file and checkpoints hold, and what a later invocation is compared
// with.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/options.h"

namespace plyline::train {

// From each flag's name to the value in force, whether given or a default.
using SettingsRecord = std::map<std::string, std::string>;

// One line each: "--lr: 1e-3 -> 5e-4". Two spellings of one number are no change.
std::vector<std::string> describe_changes(const SettingsRecord& before, const SettingsRecord& after);

// A recipe file of the flags that were given, with the defaults as comments.
std::string settings_file_text(const SettingsRecord& record, const Options& options);

std::string settings_path(const std::string& run);

// Whether the file starts as settings_file_text() does. Throws Error if it is of a later version.
bool is_settings_file(const std::string& path);

// Every value in force in the run's settings file, the defaults included.
SettingsRecord read_settings(const std::string& run);

// If the run exists, adds to `options` each flag that it was last given and that they neither give nor
// forget.
void recall_settings(const std::string& run, Options& options);

// A stage takes its flags from its recipe. This adds what the run itself has settled: the net, the amount of
// data that its defaults suit, and whether it began with trained weights.
void recall_for_stage(const std::string& run, Options& options);

// The defaults that a run has trained with, but for those that depend on the machine. None for a new run.
SettingsRecord kept_defaults(const std::string& run);

// The names that --forget lists.
std::vector<std::string> forgotten_flags(const Options& options);

// Whether it lists this flag, or one that gives the same setting another way.
bool is_forgotten(const std::string& name, const Options& options);

}  // namespace plyline::train
