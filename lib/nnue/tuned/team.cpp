#include "nnue/tuned/team.h"

#include <algorithm>

#include "core/bytes.h"
#include "nnue/tuned/tiling.h"

namespace plyline::nnue::tuned {
namespace {

// Several tasks a thread, so that one slowed by the producer on its core delays the others little. But every
// share has gradients to clear and add up, so a large team gets only two.
size_t task_goal(size_t threads) {
    constexpr size_t kSmallTeam = 4;
    return threads == 1 ? 1 : std::max(6 * std::min(threads, kSmallTeam), 2 * threads);
}

constexpr size_t kMostShares = 64;

}  // namespace

Team::Team(const Shape& shape, size_t threads)
    : pool_(threads),
      sparse_shares_(std::min(divide_up(task_goal(threads), tile_count(shape)), kMostShares)),
      head_shares_(std::min(task_goal(threads), 2 * kMostShares)) {}

}  // namespace plyline::nnue::tuned
