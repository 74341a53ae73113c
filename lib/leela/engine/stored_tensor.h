// One tensor of lc0's weights file: written as LINEAR16, and read in any encoding.
#pragma once

#include <span>
#include <vector>

#include "leela/engine/lc0_net.pb.h"

namespace plyline::leela {

// 65,536 even steps from the least value to the greatest.
lc0::Tensor encode_tensor(std::span<const float> values);

// Moves the 3x3 kernels that start at `starts` onto the steps of their tensor. Each must see a plane that has
// one value all over, and on every square its sum then strays by half a step at most, not by nine halves.
void round_kernels_by_sums(std::span<float> values, std::span<const size_t> starts);

size_t value_count(const lc0::Tensor& message);

// Empty for an empty message. Throws Error, with the cause alone, also for a value that is not finite.
std::vector<float> decode_tensor(const lc0::Tensor& message);

}  // namespace plyline::leela
