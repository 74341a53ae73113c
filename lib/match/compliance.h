// Tries whether an engine speaks UCI as match runners need it.
#pragma once

#include "match/match_log.h"

namespace plyline::match {

// Prints a line for each step that it passes, and throws Error at the first that it fails.
void check_compliance(EngineSettings settings, const MatchLog::Printer& print);

}  // namespace plyline::match
