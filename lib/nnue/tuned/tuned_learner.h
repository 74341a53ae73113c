// The tuned back end: fused, threaded SIMD kernels on the CPU, with no allocation in a step.
#pragma once

#include <memory>

#include "nnue/learner/learner_settings.h"

namespace plyline::nnue {

std::unique_ptr<train::Learner> make_tuned_learner(LearnerSettings settings);

}  // namespace plyline::nnue
