// What labelling asks of a net that sees earlier positions, and is fastest on many at once.
#pragma once

#include <span>
#include <vector>

#include "chess/game.h"

namespace plyline::search {

class BatchEvaluator {
public:
    virtual ~BatchEvaluator() = default;

    // For the side to move in each game. Throws Error if the net's arithmetic overflows.
    virtual std::vector<int> centipawns(std::span<const chess::Game> games) = 0;
};

}  // namespace plyline::search
