// The command line of chunk-gen, and the settings that it gives.
#pragma once

#include "core/command.h"
#include "core/options.h"
#include "datagen/gen/file_generation.h"

namespace plyline {

Command chunk_gen_command();

// With limits for any search, whether or not the flags give any.
datagen::TeacherSettings read_generating_teacher(const Options& options, Log& log);

// All but the roots.
datagen::GenerationSettings read_generation_settings(const Options& options, Log& log);

datagen::GenerationLimits read_generation_limits(const Options& options);

}  // namespace plyline
