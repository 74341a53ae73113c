// Trains the net by PPO on what the actors have played.
#pragma once

#include "train/learner.h"

namespace plyline::tinychess {

std::unique_ptr<train::Learner> make_learner(const train::LearnerRequest& request, const Options& options);

}  // namespace plyline::tinychess
