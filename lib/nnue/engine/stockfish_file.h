// Stockfish's .nnue files. Hashes in them tell the shape.
#pragma once

#include <string>

#include "nnue/engine/integer_net.h"
#include "train/net_formats.h"

namespace plyline::nnue {

// By the version in its first bytes.
bool is_stockfish_file(train::NetFile& file);

// This shape at the width at which it has the file's hash, if there is one. Consumes nothing.
std::optional<Shape> hashed_shape(train::NetFile& file, const Shape& shape);

IntegerNet read_stockfish_file(train::NetFile& file);
std::string stockfish_file_bytes(const IntegerNet& net);

}  // namespace plyline::nnue
