// The options of --net that came with attention. One list of them serves both to read and to spell a shape.
#pragma once

#include <string>
#include <string_view>

#include "leela/shape.h"
#include "train/shape_options.h"

namespace plyline::leela {

// With the options of the published net that "shape=bt4" and the like name put before the user's own.
train::ShapeOptions with_published_shape(std::string_view net);

// For a transformer, all but the body and the input format. For a ResNet, its activation and its policy.
void read_attention_options(train::ShapeOptions& options, Shape& shape);
// ",KEY=VALUE" for each of those that is not the default.
std::string spell_attention_options(Shape shape);

}  // namespace plyline::leela
