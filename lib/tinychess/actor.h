// Plays chess against itself, drawing each move from the policy.
#pragma once

#include "selfplay/game.h"

namespace plyline::tinychess {

std::unique_ptr<selfplay::Actor> make_actor(const selfplay::ActorRequest& request, const Options& options);

}  // namespace plyline::tinychess
