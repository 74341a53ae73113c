// Cute Chess's engines.json, in the current folder or else in the user's folder of settings.
#pragma once

#include <string>
#include <vector>

#include "commands/match/flag_values.h"

namespace plyline::match {

std::vector<std::string> configured_engine_names();

// As keys of -engine. Throws UsageError if there is none of that name.
std::vector<FlagValue> configured_engine(const std::string& name);

}  // namespace plyline::match
