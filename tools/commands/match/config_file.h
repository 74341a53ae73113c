// The file of -config: a match's flags and its counts so far. Those that fastchess wrote are read too.
#pragma once

#include <string>
#include <vector>

#include "commands/match/flag_values.h"
#include "match/match.h"

namespace plyline::match {

// The program whose defaults apply. See plyline-from-fastchess(7).
enum class Manner { own, fastchess, cutechess };

struct Config {
    Manner manner = Manner::own;
    std::vector<GivenFlag> flags;
    std::optional<SavedMatch> match;
};

// Throws Error.
Config read_config(const std::string& path);

// Whether a file may be replaced by a new one.
bool holds_config(const std::string& path);

// `match` must be there.
void write_config(const std::string& path, const Config& config, const Scoreboard& board);

}  // namespace plyline::match
