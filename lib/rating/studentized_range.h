// The studentized range: how far apart the highest and lowest of several normal values fall by chance, in
// standard deviations that are themselves estimated. Tukey's test rests on it.
#pragma once

#include <cstddef>
#include <optional>

namespace plyline::rating {

struct StudentizedRange {
    size_t values = 2;
    std::optional<size_t> degrees_of_freedom;  // Of the estimate, from 1. None if the deviation is known.

    double chance_above(double range) const;

    // The range that holds this share of the distribution.
    double quantile(double share) const;
};

}  // namespace plyline::rating
