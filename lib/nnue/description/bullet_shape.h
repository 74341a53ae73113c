// chess768: the nets that bullet's users train, with every choice an option.
#pragma once

#include <string_view>

#include "nnue/description/shape.h"
#include "train/shape_options.h"

namespace plyline::nnue {

inline constexpr std::string_view kBulletShapeName = "chess768";

Shape bullet_shape(train::ShapeOptions& options);

}  // namespace plyline::nnue
