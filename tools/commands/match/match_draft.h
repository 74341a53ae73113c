// A request while its flags are read, with what cannot be settled until all have been.
#pragma once

#include "commands/match/match_flags.h"

namespace plyline::match {

inline constexpr uint64_t kMostRounds = 1'000'000'000;
inline constexpr uint64_t kMostMoves = 10'000;

struct Draft : MatchRequest {
    EngineSettings engine_defaults;
    std::vector<std::vector<FlagValue>> engines;
    std::vector<FlagValue> each;
    std::optional<bool> is_shuffled;
    std::optional<uint64_t> random_plies;
    std::optional<uint64_t> report_interval;
    bool is_gauntlet = false;
    size_t seeds = 1;
};

// Sets the defaults of the program in whose manner the tool was called.
Draft new_draft(Manner manner);

// Flags that take KEY=VALUE words. Returns whether it is one.
bool read_keyed_flag(Draft& draft, const GivenFlag& flag);
std::vector<std::string> keyed_flag_names();

// Fills in what depends on several flags, and refuses those that conflict.
void settle(Draft& draft, size_t fewest_engines);

}  // namespace plyline::match
