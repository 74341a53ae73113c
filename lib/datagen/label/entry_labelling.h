// New scores and results for data in any format of entries.
#pragma once

#include "data/entry_inputs.h"
#include "datagen/label/game_scorer.h"

namespace plyline::datagen {

struct EntryLabelling {
    Teachers* teachers = nullptr;  // Without them, scores are at most rescaled.
    ScoreSettings scores;
    bool drops_chess960_castling = false;
};

// The output appears once it is whole. The same call continues after a failure, a signal or a kill.
LabelReport label_entries(const LabelRequest& request, const EntryLabelling& labelling,
                          const data::InputOpener& opener);

}  // namespace plyline::datagen
