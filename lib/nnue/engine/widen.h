// Gives an NNUE a wider first layer, and leaves its value the same in every position.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "train/net_formats.h"

namespace plyline::nnue {

// The net that the user names for this file, at the file's own width, if that is known to be less.
std::optional<std::string> narrower_net_in(train::NetFile& file);

// The net `held` with the first layer of `wanted`, if that is wider.
std::optional<std::string> widened_net(const std::string& held, const std::string& wanted);

// `net` is from widened_net(). Nothing reads the new units yet. Their incoming weights are those that a new
// net starts with at this seed, so that they can learn; without a seed they are 0.
train::Weights widen(const train::Weights& weights, const std::string& net, std::optional<uint64_t> seed);

}  // namespace plyline::nnue
