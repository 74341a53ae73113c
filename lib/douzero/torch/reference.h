// The nets in plain libtorch: what the tuned back end is held to, and what runs on a GPU.
#pragma once

#include "douzero/q_net.h"
#include "douzero/table_learner.h"

namespace plyline::douzero {

SeatLearners make_reference_learners(const train::LearnerRequest& request, bool is_mixed_precision);
SeatNets make_reference_nets(const std::string& device, size_t threads, bool is_mixed_precision);

}  // namespace plyline::douzero
