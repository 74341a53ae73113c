// A fixed opponent that plays by a few rules of thumb.
#pragma once

#include "doudizhu/player.h"

namespace plyline::doudizhu {

// It keeps its hand playable in few turns, sheds low cards first, lets its partner's moves stand, and saves
// its bombs until an opponent is nearly out.
std::unique_ptr<Player> make_rule_player();

}  // namespace plyline::doudizhu
