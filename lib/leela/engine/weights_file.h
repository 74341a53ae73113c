// lc0's weights file, .pb.gz, for SE-ResNets and transformers with a WDL head.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "leela/engine/float_net.h"

namespace plyline::leela {

inline constexpr uint32_t kLc0Magic = 0x1C0;

// By its first bytes. Consumes nothing.
bool is_weights_file(train::NetFile& file);

// The shape is the one that holds the file's net as it is. Batch norms that no shape has room for are all
// folded. Throws Error for any other kind of net, and if the user stated another shape.
FloatNet read_weights_file(train::NetFile& file);

// What is inside the gzip. Decoding throws Error with the cause alone.
std::string encode_weights(const FloatNet& net);
FloatNet decode_weights(std::string_view message);

}  // namespace plyline::leela
