// A comparison of settings, for people and as JSON.
#pragma once

#include <string>

#include "rating/comparison.h"

namespace plyline::rating {

std::string format_comparison(const Comparison& comparison);
std::string format_comparison_json(const Comparison& comparison);

}  // namespace plyline::rating
