// Muon: Nesterov momentum, with each dense matrix's step made nearly orthogonal (Jordan and others, 2024).
#pragma once

#include "train/optim/optimiser.h"

namespace plyline::train {

// A MatrixRule. The step is scaled to the size of AdamW's (Liu and others, 2025), so the two share a rate and
// a decay.
void muon_direction(const Rule& rule, const MatrixState& matrix);

}  // namespace plyline::train
