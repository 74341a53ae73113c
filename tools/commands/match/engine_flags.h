// The keys of -engine and -each.
#pragma once

#include <vector>

#include "commands/match/flag_values.h"
#include "match/settings.h"

namespace plyline::match {

std::vector<FlagValue> engine_keys(const GivenFlag& flag);

// Changes `engine` by its own keys, and then by those of -each, as in fastchess and cutechess. Throws
// UsageError.
EngineSettings read_engine_keys(EngineSettings engine, const std::vector<FlagValue>& each,
                                const std::vector<FlagValue>& own);

}  // namespace plyline::match
