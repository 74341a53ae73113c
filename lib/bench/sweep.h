// Which points a sweep measures, and the machine that it measures them on.
#pragma once

#include <string>
#include <vector>

#include "bench/results.h"

namespace plyline::bench {

// Batch by batch. With no `threads`, the powers of two and all the cores; with no `arms`, one, and as many as
// fill the cores.
std::vector<Point> plan_points(const std::vector<size_t>& batches, std::vector<size_t> threads,
                               const std::vector<size_t>& arms, size_t cores);

std::string cpu_name();
double load_average();

// Names and sizes, which are cheap to read and the same from any folder.
std::string describe_files(const std::vector<std::string>& paths);

}  // namespace plyline::bench
