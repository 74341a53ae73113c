// What kind of move some cards are when they have to be beaten, by DouZero's rules.
#pragma once

#include <string_view>

#include "doudizhu/cards.h"

namespace plyline::doudizhu {

enum class MoveKind {
    pass,
    solo,
    pair,
    trio,
    trio_solo,
    trio_pair,
    chain,
    pair_chain,
    trio_chain,
    plane_solo,
    plane_pair,
    quad_solo,
    quad_pair,
    bomb,
    rocket,
    // A plane of four or five trios with three or four of a rank among its kickers. It can be played, and
    // only a bomb or the rocket beats it.
    unclassified,
};

struct MoveType {
    MoveKind kind = MoveKind::pass;
    int length = 1;  // Ranks in a chain or a plane.
    // The highest of the ranks that are held most often. In a plane that may be a kicker's.
    int key = 0;
};

// `move` is one that some hand can play.
MoveType classify(Cards move);

std::string_view name_of(MoveKind kind);

// A bomb or the rocket, which doubles the score.
bool is_explosive(Cards move);

}  // namespace plyline::doudizhu
