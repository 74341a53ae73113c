#include "nnue/engine/active_rows.h"

#include "nnue/feature_index.h"

namespace plyline::nnue {

ActiveRows::ActiveRows(const FeatureSet& features, const chess::Position& position)
    : pieces(chess::count(position.occupied())) {
    chess::Color perspective = position.side_to_move();
    for (std::vector<uint16_t>& rows : perspectives) {
        std::array<uint16_t, kMostPieces> room{};
        const size_t count = active_rows(features, position, perspective, room);
        rows.assign(room.begin(), room.begin() + count);
        perspective = opposite(perspective);
    }
}

}  // namespace plyline::nnue
