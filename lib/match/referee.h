// Plays one game. The rules and the clocks are ours, never the players'.
#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "chess/game.h"
#include "match/adjudicator.h"
#include "match/book.h"
#include "match/mover.h"

namespace plyline::match {

struct PlayedGame {
    chess::Game game;
    bool is_chess960 = false;
    std::vector<Thought> thoughts;  // One for each move after the opening's.
    chess::PgnResult result = chess::PgnResult::unfinished;
    std::string reason;  // In the words that cutechess and fastchess use: "White mates".
    bool is_adjudicated = false;
    std::optional<Fault> fault;
    chess::Color side_at_fault = chess::Color::white;
    std::string fault_detail;
    std::string fault_evidence;  // See EngineFault.
    std::time_t started = std::time(nullptr);
};

// One mover may have both sides.
PlayedGame play_game(const Opening& opening, Mover& white, Mover& black, const AdjudicationRules& rules);

// `inspector` may be null. An engine may be left pondering.
PlayedGame play_game(const Opening& opening, Engine& white, Engine& black, const AdjudicationRules& rules,
                     const Inspector* inspector);

}  // namespace plyline::match
