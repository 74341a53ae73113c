#include "match/engine_pool.h"

#include <algorithm>

namespace plyline::match {
namespace {

// Enough that small tournaments never reload a net, few enough that large ones fit in memory.
constexpr size_t kMostEnginesOfAThread = 6;

}  // namespace

Engine& EnginePool::get(size_t player, const std::vector<OptionValue>& own_options) {
    const auto found = std::ranges::find(running_, player, &Running::player);
    if (found != running_.end()) {
        std::rotate(found, found + 1, running_.end());
    } else {
        if (running_.size() == kMostEnginesOfAThread) {
            quit(running_.front().player);
        }
        running_.push_back(
            {player, std::make_unique<Engine>(players_[player], call_off_, log_, own_options)});
    }
    return *running_.back().engine;
}

void EnginePool::kill(size_t player) {
    std::erase_if(running_, [player](const Running& running) { return running.player == player; });
}

void EnginePool::quit(size_t player) {
    const auto found = std::ranges::find(running_, player, &Running::player);
    if (found != running_.end()) {
        found->engine->quit();
        running_.erase(found);
    }
}

void EnginePool::quit_all() {
    while (!running_.empty()) {
        quit(running_.back().player);
    }
}

}  // namespace plyline::match
