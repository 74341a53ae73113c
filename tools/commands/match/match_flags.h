// match-run's command line, which is that of cutechess and fastchess, with c-chess-cli's spellings too.
#pragma once

#include <span>
#include <string>

#include "commands/match/config_file.h"

namespace plyline::match {

struct MatchRequest {
    MatchSettings match;                 // Not checked if nothing is to be played.
    Config config;                       // To continue from, and to save.
    std::string program = "match-run";   // As it was called.
    std::string config_file;             // Empty: nothing is saved.
    bool is_config_file_named = false;   // Or else it is left alone if it holds something else.
    uint64_t games_between_saves = 20;   // In these four, 0 is only at the end.
    uint64_t games_between_reports = 0;  // Pairs, in fastchess's report of pairs.
    uint64_t games_between_scores = 1;
    uint64_t games_between_outcomes = 0;
    bool wants_help = false;
    bool wants_version = false;
    bool wants_engine_list = false;
    bool wants_signatures = false;
    bool wants_json = false;
    bool wants_tsv = false;
    bool is_quiet = false;

    // Whether standard output is free for commentary.
    bool has_stdout() const { return match.pgn.file != "-" && !wants_json && !wants_tsv; }
};

// By the name under which the tool was called.
Manner manner_of(const std::string& program);

// Both throw UsageError.
MatchRequest read_match_flags(std::vector<GivenFlag> flags, Manner manner, size_t fewest_engines = 2);
MatchRequest read_match_flags(std::span<const std::string> arguments, Manner manner = Manner::own);

}  // namespace plyline::match
