// Which nets a quantised.bin of an unexpected size might hold.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/byte_reader.h"
#include "nnue/description/shape.h"

namespace plyline::nnue {

// Consumes them.
uint64_t count_bytes_left(ByteReader& bytes);

// "; its size fits ...", or nothing. It tries other widths and buckets of the stated shape and of bullet's
// examples. The guess is never acted on, since nets with other arithmetic have the same sizes.
std::string size_hint(uint64_t bytes, const std::optional<Shape>& stated, std::string_view net_flag);

}  // namespace plyline::nnue
