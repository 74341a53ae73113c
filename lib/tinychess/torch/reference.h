// The learner and the actor's net in plain libtorch, which is what runs on a GPU.
#pragma once

#include "selfplay/game.h"
#include "tinychess/playing_net.h"
#include "tinychess/settings.h"
#include "train/learner.h"
#include "train/precision.h"

namespace plyline::tinychess {

std::unique_ptr<train::Learner> make_reference_learner(const train::LearnerRequest& request,
                                                       const Settings& settings, train::Precision precision);

// One lane, which takes all the games at once.
std::unique_ptr<PlayingNet> make_reference_net(const selfplay::ActorRequest& request,
                                               train::Precision precision);

}  // namespace plyline::tinychess
