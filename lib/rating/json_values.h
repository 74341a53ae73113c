// Ratings and bounds as the JSON reports write them.
#pragma once

#include <array>
#include <cmath>
#include <optional>

#include "core/json_output.h"
#include "rating/bounds.h"

namespace plyline::rating {

// Without the digits that are only the solver's rounding.
inline Json json_number(std::optional<double> value) {
    constexpr double kSteps = 1e4;
    return value ? Json(std::round(*value * kSteps) / kSteps + 0.0) : Json();
}

inline Json json_bound(Bound bound) {
    const std::array<Json, 3> names = {nullptr, "floor", "ceiling"};
    return names[static_cast<size_t>(bound)];
}

}  // namespace plyline::rating
