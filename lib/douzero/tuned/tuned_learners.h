// The hand-written learner of a seat's net on the CPU.
#pragma once

#include "douzero/table_learner.h"
#include "douzero/tuned/packed_net.h"

namespace plyline::douzero::tuned {

// The three share their threads and their scratch space.
// Results depend on the number of threads, and never on timing.
SeatLearners make_learners(const TunedSettings& settings, const train::OptimiserSettings& optimiser);

}  // namespace plyline::douzero::tuned
