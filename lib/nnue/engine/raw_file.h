// bullet's raw.bin: the tensors of the engine's file as float32, with dense layers input-major, and nothing
// else.
#pragma once

#include <string>

#include "nnue/engine/float_net.h"

namespace plyline::nnue {

// For a shape with a FileLayout.
size_t raw_bytes(const Shape& shape);

// Factors and shared parts are added in.
std::string raw_file_bytes(const FloatNet& net);

// There are raw_bytes() of them.
train::Weights read_raw_file(const Shape& shape, const std::string& name, std::span<const std::byte> bytes);

}  // namespace plyline::nnue
