// What the customary worth of the pieces says of a position or an exchange.
#pragma once

#include "chess/material.h"
#include "search/evaluator.h"

namespace plyline::search {

// Centipawns.
constexpr int piece_value(chess::PieceType type) {
    return 100 * chess::kWorthInPawns[chess::index_of(type)];
}

class MaterialEvaluator final : public Evaluator {
public:
    int32_t value(const chess::Position& position) override;
};

// What the move takes and promotes to, before any reply.
int material_gain(const chess::Position& position, chess::Move move);

// Whether the mover ends up behind if both sides capture on the move's target for as long as it pays.
// Pins are not considered.
bool loses_exchange(const chess::Position& position, chess::Move move);

}  // namespace plyline::search
