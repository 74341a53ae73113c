// Says in what two nets differ.
#pragma once

#include <optional>
#include <string>

#include "nnue/description/shape.h"

namespace plyline::nnue {

// "hidden is 512, not 1024", with that of `held` first. Nothing if the two differ in their names alone.
std::optional<std::string> difference(const Shape& held, const Shape& wanted);

// Whether the two make the same output of the same activations, were they of one width.
bool has_same_head(const Topology& one, const Topology& other);

}  // namespace plyline::nnue
