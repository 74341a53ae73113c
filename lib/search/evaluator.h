// What the alpha-beta search asks of a net.
#pragma once

#include <cstdint>

#include "chess/position.h"

namespace plyline::search {

class Evaluator {
public:
    explicit Evaluator(int pawn_score = 100) : pawn_score_(pawn_score) {}
    virtual ~Evaluator() = default;

    // For the side to move, in the net's own unit. The answer depends on the position alone, but an evaluator
    // may keep its work from earlier calls and redo only what differs, so a search need not tell it of moves.
    virtual int32_t value(const chess::Position& position) = 0;

    // The value that stands for a pawn.
    int pawn_score() const { return pawn_score_; }

    int centipawns_of(int32_t value) const {
        return pawn_score_ == 100 ? value : static_cast<int>(int64_t{value} * 100 / pawn_score_);
    }
    int centipawns(const chess::Position& position) { return centipawns_of(value(position)); }

private:
    int pawn_score_;
};

}  // namespace plyline::search
