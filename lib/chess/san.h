// Moves in standard algebraic notation: Nbd2, exd8=Q+, O-O.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "chess/position.h"

namespace plyline::chess {

// The move must be legal.
std::string to_san(const Position& position, Move move);

// Nothing unless the text fits exactly one legal move. Also reads what people and programs write instead:
// 0-0, e8Q, e8(Q), Ng1-f3, Pe4, exd6e.p., UCI text, marks such as +, # and !?, and a missing or needless x.
std::optional<Move> parse_san(const Position& position, std::string_view text);

}  // namespace plyline::chess
