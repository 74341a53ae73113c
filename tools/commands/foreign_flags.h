// A tool knows the flags of every net family, and only one family reads them.
#pragma once

#include <span>
#include <vector>

#include "core/command.h"
#include "core/log.h"
#include "core/options.h"

namespace plyline {

// Warns of each flag that was given and is among `every_family`'s, but not among `own`.
void warn_of_foreign_flags(std::span<const Flag> every_family, std::span<const Flag> own,
                           const Options& options, Log& log);

// Each flag once.
std::vector<Flag> all_training_flags();
std::vector<Flag> all_encoder_flags();

}  // namespace plyline
