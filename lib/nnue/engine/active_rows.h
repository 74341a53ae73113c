// A position as a net sees it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "chess/position.h"
#include "nnue/model/feature_set.h"

namespace plyline::nnue {

struct ActiveRows {
    struct View {
        std::vector<uint16_t> rows;  // Of the pieces.
        std::vector<uint32_t> relations;
    };

    ActiveRows(const FeatureSet& features, const chess::Position& position);

    std::array<View, 2> perspectives;  // The side to move's first.
    Material material;
};

}  // namespace plyline::nnue
