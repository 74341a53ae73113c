// The customary values of the pieces, and what they say of a position or an exchange.
#pragma once

#include <array>

#include "search/evaluator.h"

namespace plyline::search {

// Centipawns. A king is never captured, and an empty square is worth nothing.
constexpr int piece_value(chess::PieceType type) {
    constexpr std::array<int, 7> kValues = {100, 300, 300, 500, 900, 0, 0};
    return kValues[chess::index_of(type)];
}

class MaterialEvaluator final : public Evaluator {
public:
    int centipawns(const chess::Position& position) override;
};

// What the move takes and promotes to, before any reply.
int material_gain(const chess::Position& position, chess::Move move);

// Whether the mover ends up behind if both sides capture on the move's target for as long as it pays.
// Pins are not considered.
bool loses_exchange(const chess::Position& position, chess::Move move);

}  // namespace plyline::search
