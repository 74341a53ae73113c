// The half of the family registry that links libtorch.
#pragma once

#include "train/learner.h"

namespace plyline {

std::unique_ptr<train::Learner> make_learner(const train::LearnerRequest& request, const Options& options);

}  // namespace plyline
