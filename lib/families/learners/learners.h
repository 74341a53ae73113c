// The half of the family registry that links libtorch.
#pragma once

#include "selfplay/game.h"
#include "train/learner.h"

namespace plyline {

std::unique_ptr<train::Learner> make_learner(const train::LearnerRequest& request, const Options& options);

// For a family that has a game.
std::unique_ptr<selfplay::Actor> make_actor(const selfplay::ActorRequest& request, const Options& options);

}  // namespace plyline
