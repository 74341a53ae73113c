// The legal moves of a hand, by DouZero's rules.
#pragma once

#include <vector>

#include "doudizhu/cards.h"

namespace plyline::doudizhu {

// Appends each move once. With nothing to beat the player leads; otherwise the pass is among the moves.
void append_legal_moves(Cards hand, Cards to_beat, std::vector<Cards>& moves);

}  // namespace plyline::doudizhu
