// Keeps a match's output files from destroying its inputs, or each other.
#pragma once

#include "match/settings.h"

namespace plyline::match {

// Throws UsageError. `config_file` may be empty.
void check_outputs(const MatchSettings& settings, const std::string& config_file);

}  // namespace plyline::match
