// The nets of Stockfish's versions.
#pragma once

#include <string>
#include <vector>

#include "nnue/shape.h"
#include "train/shape_options.h"

namespace plyline::nnue {

// Oldest first.
std::vector<std::string> stockfish_shape_names();

// For one of those names.
Shape stockfish_shape(train::ShapeOptions& options);

}  // namespace plyline::nnue
