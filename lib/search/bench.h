// A fixed set of searches whose node count changes whenever the search or the net does.
#pragma once

#include <cstdint>

#include "search/searcher.h"

namespace plyline::search {

inline constexpr int kBenchDepth = 9;

struct BenchResult {
    uint64_t nodes = 0;
    double seconds = 0;
};

BenchResult run_bench(Searcher& searcher, int depth);

}  // namespace plyline::search
