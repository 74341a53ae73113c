// match-run's command line, which is that of cutechess and fastchess, with c-chess-cli's spellings too.
#pragma once

#include <span>
#include <string>

#include "commands/match/flag_values.h"
#include "match/settings.h"

namespace plyline::match {

struct MatchRequest {
    MatchSettings match;                 // Not checked if help or the version is wanted.
    uint64_t games_between_reports = 0;  // 0: only at the end.
    bool wants_help = false;
    bool wants_version = false;
    bool wants_signatures = false;
    bool wants_json = false;
    bool wants_tsv = false;
    bool is_quiet = false;
};

// Throws UsageError.
MatchRequest read_match_flags(std::span<const std::string> arguments);
MatchRequest read_match_flags(const std::vector<GivenFlag>& flags, size_t fewest_engines);

}  // namespace plyline::match
