#include "nnue/entry_traits.h"

#include "nnue/description/shape.h"
#include "nnue/model/feature_index.h"

namespace plyline::nnue {

data::FilterRecipe default_filters(const FeatureSet& features) {
    if (features.kind == FeatureKind::chess768) {
        return data::viriformat_filters();
    }
    return features.has_relations() ? data::stockfish_2026_filters() : data::stockfish_2022_filters();
}

data::EntryTraits entry_traits(const std::string& net) {
    const Shape shape = parse_shape(net);
    const FeatureSet& features = *shape.features;
    data::EntryTraits traits = {.pawn_score = static_cast<double>(shape.pawn_score),
                                .filters = shape.training.recipe == Recipe::stockfish_16
                                               ? data::stockfish_2026_filters()
                                               : default_filters(features)};
    for (const chess::Color side : {chess::Color::white, chess::Color::black}) {
        for (int king = 0; king < 64; ++king) {
            const FeatureIndex index(features, side, chess::square_at(king));
            traits.king_buckets[index_of(side)][king] = static_cast<uint16_t>(
                index.first_row / features.bucket_rows / (features.variant.has_queen_buckets ? 2 : 1));
        }
    }
    return traits;
}

}  // namespace plyline::nnue
