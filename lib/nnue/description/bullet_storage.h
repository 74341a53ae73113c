// The options that say how a chess768 net is quantised and laid out in its file.
#pragma once

#include "nnue/description/shape.h"
#include "train/shape_options.h"

namespace plyline::nnue {

// Given a shape's features and layers, sets its scales, its limits and its file.
void read_storage(train::ShapeOptions& options, Shape& shape);

}  // namespace plyline::nnue
