// Static exchange evaluation (SEE): what a move wins by the customary worth of the pieces.
#pragma once

#include "chess/material.h"

namespace plyline::chess {

// Centipawns.
constexpr int piece_value(PieceType type) {
    return 100 * kWorthInPawns[index_of(type)];
}

// What the move takes and promotes to, before any reply.
int material_gain(const Position& position, Move move);

// Whether the mover wins at least `threshold` centipawns if both sides capture on the move's target, cheapest
// piece first, for as long as it pays. Pins are not considered, and only the move itself can promote.
bool exchange_reaches(const Position& position, Move move, int threshold);

}  // namespace plyline::chess
