#include "nnue/tuned/team.h"

#include <algorithm>

#include "core/bytes.h"
#include "nnue/tuned/tiling.h"

namespace plyline::nnue::tuned {
namespace {

// Several tasks a thread, so that one slowed by the producer on its core delays the others little.
constexpr size_t kTasksPerThread = 6;

size_t task_goal(size_t threads) {
    return threads == 1 ? 1 : threads * kTasksPerThread;
}

size_t sparse_share_count(const Shape& shape, size_t threads) {
    constexpr size_t kMostLoneBucketShares = 64;
    const size_t most = shape.features->buckets > 1 ? shape.features->buckets : kMostLoneBucketShares;
    return std::min(divide_up(task_goal(threads), tile_count(shape)), most);
}

}  // namespace

Team::Team(const Shape& shape, size_t threads)
    : pool_(threads),
      sparse_shares_(sparse_share_count(shape, threads)),
      head_shares_(std::min<size_t>(task_goal(threads), 128)) {}

}  // namespace plyline::nnue::tuned
