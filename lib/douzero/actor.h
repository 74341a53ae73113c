// Epsilon-greedy self-play of many games of DouDizhu at once.
#pragma once

#include <memory>

#include "douzero/q_net.h"
#include "douzero/settings.h"
#include "selfplay/game.h"

namespace plyline::douzero {

std::unique_ptr<selfplay::Actor> make_greedy_actor(const selfplay::ActorRequest& request,
                                                   const Settings& settings, SeatNets nets);

}  // namespace plyline::douzero
