// A sweep's results for people: the table, and how to spend the machine.
#pragma once

#include <string>

#include "bench/results.h"

namespace plyline::bench {

std::string results_table(const Results& results);

// Ends with the best setting as flags. The producers are actors, or else batch-stream's threads.
std::string advice(const Results& results, bool has_actors);

}  // namespace plyline::bench
