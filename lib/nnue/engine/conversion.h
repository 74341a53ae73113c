// Turns an NNUE into another that has the same value in every position: one with a wider first layer, finer
// buckets or more blocks of inputs, or only another quantisation or file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "train/net_formats.h"

namespace plyline::nnue {

// The net that this file holds, if that is not the one that the user names but can become it.
std::optional<std::string> smaller_net_in(train::NetFile& file);

// What the net `held` becomes when a user asks for `wanted`. Nothing if it need not or cannot change.
std::optional<std::string> converted_net(const std::string& held, const std::string& wanted);

// `net` is from converted_net(). Nothing reads the new units yet. Their incoming weights are those that a new
// net starts with at this seed, so that they can learn; without a seed they are 0.
train::Weights convert(const train::Weights& weights, const std::string& net, std::optional<uint64_t> seed);

}  // namespace plyline::nnue
