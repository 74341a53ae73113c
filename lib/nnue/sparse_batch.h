// The batch encoding of every NNUE: each position's active rows, and its labels.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "nnue/model/feature_set.h"
#include "stream/batch.h"

namespace plyline::nnue {

inline constexpr uint16_t kNoFeature = 0xFFFF;

// Of one perspective. Played positions stay far below it.
inline constexpr size_t kMostRelations = 128;

stream::Encoding sparse_encoding(const FeatureSet& features);

// One view's active relation rows, in no particular order. There may be more rows than 16 bits can number,
// so those from FeatureSet::threat_rows() / 2 on come last and are stored less that much.
struct RelationList {
    std::span<const uint16_t> stored;
    size_t low_count = 0;
    uint32_t high_start = 0;

    size_t size() const { return stored.size(); }
    uint32_t operator[](size_t index) const { return stored[index] + (index < low_count ? 0 : high_start); }
};

// The tensors of one payload. Scores and results are from the side to move's view.
template <typename Byte>
class SparseTensors {
    template <typename Item>
    using View = std::span<std::conditional_t<std::is_const_v<Byte>, const Item, Item>>;

public:
    // Without its relations, if it has any.
    SparseTensors(std::span<Byte> payload, size_t samples);
    SparseTensors(std::span<Byte> payload, size_t samples, const FeatureSet& set);

    // A view is 2 * sample for the side to move, and one more for its opponent. The list never reaches
    // outside the batch, but whoever indexes weights must check its rows.
    RelationList relations_of(size_t view) const {
        const size_t count = std::min<size_t>(relation_counts[2 * view], kMostRelations);
        return {relations.subspan(view * kMostRelations, count), relation_counts[2 * view + 1], high_start};
    }

    // [sample][side to move, opponent][kMostPieces]: FeatureSet::active_count() rows, then kNoFeature.
    View<uint16_t> features;
    View<Material> pieces;
    View<int16_t> scores;
    View<int8_t> results;  // As BatchResult reads them.

    // Empty for a set without relations.
    View<uint16_t> relations;       // [view][kMostRelations]: RelationList::stored, then kNoFeature.
    View<uint8_t> relation_counts;  // [view][2]: RelationList's size() and low_count.
    uint32_t high_start = 0;
};

using SparseBatch = SparseTensors<const std::byte>;
using WritableSparseBatch = SparseTensors<std::byte>;

// At most kMostRelations rows.
void write_relations(const WritableSparseBatch& batch, size_t view, std::vector<uint32_t> rows);

}  // namespace plyline::nnue
