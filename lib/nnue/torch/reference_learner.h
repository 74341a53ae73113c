// The reference back end: the net and its optimiser in plain libtorch, with gradients by autograd. It is slow
// and evident, runs on any device, and is what the tuned back end is tested against.
#pragma once

#include <memory>
#include <string>

#include "nnue/learner/nnue_learner.h"

namespace plyline::nnue {

// Throws UsageError if libtorch does not have the device.
std::unique_ptr<train::Learner> make_reference_learner(LearnerSettings settings, const std::string& device);

}  // namespace plyline::nnue
