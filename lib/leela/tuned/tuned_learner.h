// The tuned back end for Leela nets: hand-written passes on the CPU, held by tests to the reference one.
#pragma once

#include <memory>

#include "leela/objective.h"
#include "train/learner.h"

namespace plyline::leela {

std::unique_ptr<train::Learner> make_tuned_learner(const train::LearnerRequest& request,
                                                   const LearnerSettings& settings);

}  // namespace plyline::leela
