#include "nnue/engine/active_rows.h"

#include "nnue/model/feature_index.h"

namespace plyline::nnue {

ActiveRows::ActiveRows(const FeatureSet& features, const chess::Position& position)
    : material(features.material_of(position)) {
    chess::Color perspective = position.side_to_move();
    for (View& view : perspectives) {
        std::array<uint16_t, kMostPieces> room{};
        const size_t count = active_rows(features, position, perspective, room);
        view.rows.assign(room.begin(), room.begin() + count);
        view.relations = active_relations(features, position, perspective);
        perspective = opposite(perspective);
    }
}

}  // namespace plyline::nnue
