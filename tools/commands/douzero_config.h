// The config files of douzero_cpp, as flags of shell/selfplay-train.
#pragma once

#include <string>

#include "core/log.h"
#include "core/options.h"

namespace plyline {

// Adds the flags that the file stands for, except those that `options` has already. Throws UsageError.
void read_douzero_config(const std::string& path, Options& options, Log& log);

}  // namespace plyline
