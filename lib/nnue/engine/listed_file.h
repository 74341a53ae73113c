// Reads and writes the file that a FileLayout lists: bullet's quantised.bin, or an engine's own.
#pragma once

#include <string>

#include "nnue/engine/integer_net.h"

namespace plyline::nnue {

// Without LEB128 or zstd. With them, the two sizes are those that it would have without.
bool has_fixed_size(const Shape& shape);
size_t unpadded_bytes(const Shape& shape);
size_t padded_bytes(const Shape& shape);

// Engines' authors often trim the padding.
bool has_size_of(const Shape& shape, uint64_t bytes);

// `bytes` are all the file's.
IntegerNet read_listed_file(const Shape& shape, const std::string& name, std::span<const std::byte> bytes);
std::string listed_file_bytes(const IntegerNet& net);

}  // namespace plyline::nnue
