// Corrects what a game's records say of its end, as lc0's rescorer does: results, plies left and blunders.
#pragma once

#include <optional>
#include <span>

#include "datagen/label/labelling.h"
#include "leela/data/record.h"

namespace plyline::leela {

// A move is a blunder in part from threshold - width / 2 below the best move's q, and fully from
// threshold + width / 2. The defaults are those of Leela's own training runs.
struct DeblunderSettings {
    double threshold = 0.1;
    double width = 0.06;
};

struct OutcomeSettings {
    const syzygy::Tablebases* tables = nullptr;
    std::optional<DeblunderSettings> deblunder;
};

// The positions of one game, one for each ply, and their tails, of which result_q, result_d and plies_left
// may change. Only records with visits, which V6 brought, are deblundered.
void correct_outcomes(std::span<const chess::Position> positions, std::span<RecordTail> tails,
                      const OutcomeSettings& settings, datagen::LabelCounts& counts);

}  // namespace plyline::leela
