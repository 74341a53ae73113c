// Holds an NNUE back end's optimisers to the steps that PyTorch, nnue-pytorch and Optax take.
#pragma once

#include "nnue/learner/learner_settings.h"

namespace plyline::nnue {

using LearnerMaker = std::function<std::unique_ptr<train::Learner>(const LearnerSettings&)>;

// The learner's gradient must be in memory that the host can write once `finish_work` has returned.
void expect_outside_trajectories(
    const LearnerMaker& make_learner, const std::function<void()>& finish_work = [] {});

}  // namespace plyline::nnue
