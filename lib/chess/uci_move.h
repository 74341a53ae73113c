// Moves as UCI text: e2e4, a7a8q.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "chess/position.h"

namespace plyline::chess {

// Castling is e1g1, or for Chess960 the king taking its rook, e1h1. No move is 0000.
std::string to_uci(Move move, bool is_chess960 = false);

// Nothing unless the text is a legal move. Castling may be in either form.
std::optional<Move> parse_uci(const Position& position, std::string_view text);

}  // namespace plyline::chess
