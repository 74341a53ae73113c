// What the alpha-beta search asks of a net.
#pragma once

#include "chess/position.h"

namespace plyline::search {

class Evaluator {
public:
    virtual ~Evaluator() = default;

    // Centipawns for the side to move. The answer depends on the position alone, but an evaluator may keep
    // its work from earlier calls and redo only what differs, so a search need not tell it of moves.
    virtual int centipawns(const chess::Position& position) = 0;
};

}  // namespace plyline::search
