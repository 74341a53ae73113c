// The reference back end for Leela nets: libtorch's autograd, on any device.
#pragma once

#include <memory>

#include "leela/objective.h"
#include "train/learner.h"

namespace plyline::leela {

std::unique_ptr<train::Learner> make_reference_learner(const train::LearnerRequest& request,
                                                       const LearnerSettings& settings);

}  // namespace plyline::leela
