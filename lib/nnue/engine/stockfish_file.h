// Stockfish's .nnue files. Hashes in them tell the shape.
#pragma once

#include <string>

#include "nnue/engine/integer_net.h"
#include "train/net_formats.h"

namespace plyline::nnue {

// By the version in its first bytes.
bool is_stockfish_file(train::NetFile& file);

// The width at which this shape has the file's hash, if there is one. Consumes nothing.
std::optional<size_t> hashed_width(train::NetFile& file, const Shape& shape);

IntegerNet read_stockfish_file(train::NetFile& file);
std::string stockfish_file_bytes(const IntegerNet& net);

}  // namespace plyline::nnue
