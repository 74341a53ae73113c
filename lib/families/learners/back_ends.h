// The half of the family registry that links libtorch: where options become a family's settings, and
// --backend, --precision and --device its learner or its actor.
#pragma once

#include <memory>

#include "selfplay/game.h"
#include "train/learner.h"

namespace plyline {

std::unique_ptr<train::Learner> make_learner(const train::LearnerRequest& request, const Options& options);

// For a family that has a game. `options` has the learner's value of each of the catalogue's
// training_flags(), the recipe's included. It also has self-play's own value of any of Game::actor_flags(),
// which comes first.
std::unique_ptr<selfplay::Actor> make_actor(const selfplay::ActorRequest& request, const Options& options);

}  // namespace plyline
