// Plays chess against itself, drawing each move from the policy.
#pragma once

#include "selfplay/game.h"
#include "tinychess/playing_net.h"
#include "tinychess/settings.h"

namespace plyline::tinychess {

std::unique_ptr<selfplay::Actor> make_actor_with(std::unique_ptr<PlayingNet> net,
                                                 const selfplay::ActorRequest& request,
                                                 const PlaySettings& settings);

std::unique_ptr<selfplay::Actor> make_tuned_actor(const selfplay::ActorRequest& request,
                                                  const PlaySettings& settings);

}  // namespace plyline::tinychess
