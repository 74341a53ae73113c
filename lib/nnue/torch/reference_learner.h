// The reference back end: the net and its loss in plain libtorch, with gradients by autograd. It is slow and
// evident, runs on any device, and shares no formula of model/ with the back ends that are tested against it.
#pragma once

#include <memory>
#include <string>

#include "nnue/learner/learner_settings.h"

namespace plyline::nnue {

std::unique_ptr<train::Learner> make_reference_learner(const LearnerSettings& settings,
                                                       const std::string& device);

}  // namespace plyline::nnue
