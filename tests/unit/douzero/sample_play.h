// Frames, weights and back ends for the tests of douzero.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "douzero/frame.h"
#include "douzero/q_net.h"
#include "train/learner.h"

namespace plyline::douzero {

using Flags = std::map<std::string, std::string>;

Options options_of(const Flags& flags);

// Of random games, in the order of play, with the rewards of adp.
std::vector<Frame> random_frames(size_t games);
std::vector<Frame> frames_of(doudizhu::Seat seat, size_t count);

// From a fixed formula, which was also given to DouZero's own model. Biases are lowered by `bias_drop`, so
// that more units rest at zero.
std::vector<float> synthetic_values(doudizhu::Seat seat, size_t tensor, float bias_drop = 0);
train::Weights synthetic_weights(float bias_drop = 0);
SeatNets with_synthetic_weights(SeatNets nets, float bias_drop = 0);

// With the optimiser of the flags, RMSprop by default, and the weights of seed 1.
std::unique_ptr<train::Learner> new_learner(Flags flags, size_t batch_size, size_t threads = 1);

std::vector<float> values_of(const train::Learner& learner, const train::TensorInfo& tensor);

}  // namespace plyline::douzero
