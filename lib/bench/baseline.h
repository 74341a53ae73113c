// A sweep held against an earlier one.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "bench/results.h"

namespace plyline::bench {

// Throws UsageError unless the baseline is complete, has these conditions, and covers these points.
void require_like(const Results& baseline, const std::string& path, const Conditions& conditions,
                  std::span<const Point> points);

// A line for each run that now runs out of memory, or is slower by more than both `tolerance`, a share, and
// the larger of the two spreads.
std::vector<std::string> regressions(const Results& baseline, const Results& results, double tolerance);

}  // namespace plyline::bench
