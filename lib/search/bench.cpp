#include "search/bench.h"

#include "chess/varied_positions.h"

namespace plyline::search {

BenchResult run_bench(Searcher& searcher, int depth) {
    constexpr size_t kBenchPositions = 32;
    const std::atomic<bool> never = false;
    BenchResult result;
    for (const chess::Position& position : chess::varied_positions(kBenchPositions)) {
        searcher.start_game();
        const Finding finding =
            searcher.search(chess::Game(position), {.depth = depth}, never, [](const Finding&) {});
        result.nodes += finding.nodes;
        result.seconds += finding.seconds;
    }
    searcher.start_game();
    return result;
}

}  // namespace plyline::search
