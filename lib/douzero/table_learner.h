// Deep Monte-Carlo for a table of three seats. A step trains one seat's net, on frames that are used once.
#pragma once

#include <array>
#include <memory>

#include "douzero/settings.h"
#include "train/learner.h"

namespace plyline::douzero {

// Each has the tensors of seat_tensors(), takes batches of that seat's checked frames, and minimises the
// mean squared difference between its value and their targets.
using SeatLearners = std::array<std::unique_ptr<train::Learner>, doudizhu::kSeats>;

std::unique_ptr<train::Learner> make_table_learner(SeatLearners learners, const Settings& settings,
                                                   size_t batch_size);

}  // namespace plyline::douzero
