#include "search/material.h"

#include "chess/exchange.h"

namespace plyline::search {

int32_t MaterialEvaluator::value(const chess::Position& position) {
    return piece_value(chess::PieceType::pawn) * material_lead(position);
}

}  // namespace plyline::search
