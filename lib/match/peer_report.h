// A match's results in the layouts of fastchess and cutechess-cli, which scripts and workers parse.
#pragma once

#include <deque>
#include <string>

#include "match/scoreboard.h"

namespace plyline::match {

// What is printed at each rating interval. The settings' layout is not ours.
std::string peer_report(const MatchSettings& settings, const std::deque<Player>& players,
                        const Scoreboard& board);

// fastchess's count of each engine's losses on time and crashes. Empty if there were none.
std::string fastchess_forfeits(const Scoreboard& board);

}  // namespace plyline::match
