// Which rows of a feature set the pieces of a position make active.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "chess/position.h"
#include "nnue/model/feature_set.h"

namespace plyline::nnue {

// How one perspective numbers the pieces, given where its own king stands and whether the opponent has a
// queen. While a king's move leaves this equal, sums of rows can be updated piece by piece.
struct FeatureIndex {
    FeatureIndex() = default;
    FeatureIndex(const FeatureSet& features, chess::Color perspective, chess::Square king,
                 bool faces_queen = false);

    // Not for a king, unless the set includes them.
    uint16_t row(chess::Piece piece, chess::Square square) const {
        return static_cast<uint16_t>(first_row + 64 * planes[index_of(piece)] +
                                     (index_of(square) ^ square_flip));
    }

    bool operator==(const FeatureIndex&) const = default;

    std::array<uint8_t, 16> planes = {};  // By piece; as long as a SIMD register's table.
    uint16_t first_row = 0;
    uint8_t square_flip = 0;
};

// Fills the front of `rows` in the order of the pieces' squares, and returns how many.
size_t active_rows(const FeatureSet& features, const chess::Position& position, chess::Color perspective,
                   std::span<uint16_t, kMostPieces> rows);

}  // namespace plyline::nnue
