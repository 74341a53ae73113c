// Trains the net by PPO on what the actors have played.
#pragma once

#include "tinychess/experience.h"
#include "tinychess/settings.h"
#include "train/learner.h"

namespace plyline::tinychess {

// The policy's and the value's loss, the entropy, the halt's step and the clipped share; then those below.
std::vector<train::Figure> learner_figures();

// The values of the last figures, which need no net.
std::vector<double> experience_figures(std::span<const Experience> samples, uint64_t dropped);

std::unique_ptr<train::Learner> make_tuned_learner(const train::LearnerRequest& request,
                                                   const Settings& settings);

}  // namespace plyline::tinychess
