// Results by the tablebases, carried back to the positions that led to them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/entry.h"
#include "datagen/label/labelling.h"

namespace plyline::datagen {

struct TableResult {
    std::optional<int> result;  // For the side to move. Nothing after the last position in the tables.
    bool is_own = false;        // Otherwise it is that of the next position in the tables.
};

// For the positions of one game, in order. Some may be missing between them.
std::vector<TableResult> table_results(const syzygy::Tablebases& tables,
                                       std::span<const chess::Position> game);

// For entries of which each continues the game of the one before. One without a result gains only its own.
void correct_results(const syzygy::Tablebases& tables, std::span<data::Entry> game, LabelCounts& counts);

}  // namespace plyline::datagen
