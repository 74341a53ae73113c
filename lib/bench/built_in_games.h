// The workload of a sweep that is given no data: chess games made from a fixed seed.
#pragma once

#include "core/input_file.h"
#include "families/families.h"

namespace plyline::bench {

// A file without a name that the family's encoder can read.
InputFile built_in_games(const Family& family, const Options& options);

}  // namespace plyline::bench
