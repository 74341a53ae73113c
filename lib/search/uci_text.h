// The arguments of UCI's commands, and the lines that answer them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "search/searcher.h"

namespace plyline::search {

using Words = std::span<const std::string_view>;

// Throws Error for one that is not legal.
void play_uci_moves(Words words, chess::Game& game);

// The words after "position". Throws Error.
chess::Game parse_position_command(Words words);

struct GoCommand {
    Limits limits;
    bool is_infinite = false;  // Its move waits for "stop".
    bool ponders = false;      // Its move waits for "ponderhit" or "stop".
    std::vector<std::string_view> ignored_words;
};

// The words after "go". A clock becomes this move's share of it. With `has_soft_nodes`, "nodes" is
// "softnodes" unless that is given too. Throws Error for a bad number.
GoCommand parse_go_command(Words words, const chess::Position& position, bool has_soft_nodes = false);

std::string info_line(const Finding& finding, bool is_chess960);

std::string best_move_line(const Finding& finding, bool is_chess960, bool names_reply);

}  // namespace plyline::search
