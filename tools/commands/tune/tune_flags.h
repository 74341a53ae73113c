// match-tune's command line: a few flags of its own, and match-run's.
#pragma once

#include <span>
#include <string>

#include "commands/match/match_flags.h"
#include "tune/tuner.h"

namespace plyline::tune {

struct TuneRequest {
    match::MatchRequest games;  // With one engine, unless help or the version is wanted.
    std::string parameter_file;
    TuneOptions options;
};

// Throws UsageError.
TuneRequest read_tune_flags(std::span<const std::string> arguments);

}  // namespace plyline::tune
