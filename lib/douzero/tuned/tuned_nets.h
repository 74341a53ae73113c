// The hand-written forward pass that actors and matches play with on the CPU.
#pragma once

#include "douzero/q_net.h"
#include "douzero/tuned/packed_net.h"

namespace plyline::douzero::tuned {

// The three share their threads and their scratch space.
SeatNets make_nets(const TunedSettings& settings);

}  // namespace plyline::douzero::tuned
