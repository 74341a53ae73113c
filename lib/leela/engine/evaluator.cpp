#include "leela/engine/evaluator.h"

#include <utility>

#include "core/bytes.h"

namespace plyline::leela {
namespace {

// With fewer than this for each thread, fetching the weights takes longer than using them. The threads then
// share each layer, so that each fetches only a part.
constexpr size_t kLeastPositionsAlone = 4;

}  // namespace

Evaluator::Evaluator(const FloatNet& net, size_t threads) : net_(pack_resnet(net)), team_(net_, threads) {}

size_t Evaluator::best_batch_size() const {
    return 4 * ResNetPass::kMostPositions;
}

void Evaluator::evaluate(std::span<const InputPlanes> inputs, std::span<Evaluation> results) {
    const size_t threads = team_.pool().size();
    const bool shares_layers = threads > 1 && inputs.size() < kLeastPositionsAlone * threads;
    const size_t groups =
        round_up(divide_up(inputs.size(), ResNetPass::kMostPositions), shares_layers ? 1 : threads);
    const auto run_group = [&](size_t group, size_t /*thread*/ = 0) {
        const size_t first = inputs.size() * group / groups;
        const size_t count = inputs.size() * (group + 1) / groups - first;
        if (shares_layers) {
            team_.run(inputs.subspan(first, count), results.subspan(first, count));
        } else {
            run_alone(inputs.subspan(first, count), results.subspan(first, count));
        }
    };
    const std::unique_lock turn =
        threads > 1 ? std::unique_lock(team_mutex_) : std::unique_lock<std::mutex>();
    if (threads > 1 && !shares_layers) {
        team_.pool().run(groups, run_group);
        return;
    }
    for (size_t group = 0; group < groups; ++group) {
        run_group(group);
    }
}

void Evaluator::run_alone(std::span<const InputPlanes> inputs, std::span<Evaluation> results) {
    std::unique_lock lock(idle_mutex_);
    if (idle_passes_.empty()) {
        idle_passes_.push_back(std::make_unique<ResNetPass>(net_, 1));
    }
    std::unique_ptr<ResNetPass> pass = std::move(idle_passes_.back());
    idle_passes_.pop_back();
    lock.unlock();
    pass->run(inputs, results);
    lock.lock();
    idle_passes_.push_back(std::move(pass));
}

}  // namespace plyline::leela
