// The NNUE family's own flags for train-step. lib/nnue/learner reads them.
#pragma once

#include <string>
#include <vector>

#include "core/command.h"
#include "core/options.h"

namespace plyline::nnue {

std::vector<Flag> nnue_training_flags();

// A text that changes whenever those flags change the validation loss of the same weights.
std::string describe_validation_loss(const Options& options);

}  // namespace plyline::nnue
