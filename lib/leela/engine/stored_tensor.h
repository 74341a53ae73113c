// One tensor of lc0's weights file: written as LINEAR16, and read in any encoding.
#pragma once

#include <span>
#include <vector>

#include "train/protobuf.h"

namespace plyline::leela {

// 65,536 even steps from the least value to the greatest.
train::ProtoWriter encode_tensor(std::span<const float> values);

// Empty for an empty message. Throws Error, with the cause alone, also for a value that is not finite.
std::vector<float> decode_tensor(const train::ProtoReader& message);

}  // namespace plyline::leela
