// The batch encoding of every NNUE: each position's active rows, and its labels.
#pragma once

#include <cstdint>
#include <span>

#include "nnue/feature_set.h"
#include "stream/batch.h"

namespace plyline::nnue {

inline constexpr size_t kMostPieces = 32;
inline constexpr size_t kPerspectives = 2;
inline constexpr uint16_t kNoFeature = 0xFFFF;

stream::Encoding sparse_encoding(const FeatureSet& features);

// The tensors of one payload. Scores and results are from the side to move's view.
template <typename Byte>
class SparseTensors {
    template <typename Item>
    using View = std::span<std::conditional_t<std::is_const_v<Byte>, const Item, Item>>;

public:
    SparseTensors(std::span<Byte> payload, size_t samples);

    // [sample][side to move, opponent][kMostPieces]: FeatureSet::active_count() rows, then kNoFeature.
    View<uint16_t> features;
    View<uint8_t> pieces;  // Kings included.
    View<int16_t> scores;
    View<int8_t> results;  // -1, 0 or 1.
};

using SparseBatch = SparseTensors<const std::byte>;
using WritableSparseBatch = SparseTensors<std::byte>;

}  // namespace plyline::nnue
