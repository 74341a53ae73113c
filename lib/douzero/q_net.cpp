#include "douzero/q_net.h"

#include <algorithm>

#include "douzero/parameters.h"

namespace plyline::douzero {

void load_weights(const train::Weights& weights, const SeatNets& nets) {
    std::vector<float> values;
    for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
        const std::vector<train::TensorInfo> tensors = seat_tensors(seat);
        for (size_t tensor = 0; tensor < kTensors; ++tensor) {
            values.resize(tensors[tensor].size());
            weights.read(tensors[tensor], values);
            nets[seat]->set_tensor(tensor, values);
        }
    }
}

void GreedyPlayer::choose(const doudizhu::Decisions& decisions, std::span<const uint64_t> /*keys*/,
                          std::span<doudizhu::Cards> chosen) {
    values_.resize(decisions.moves.size());
    nets_.at(decisions.views.front().seat)->evaluate(decisions, values_);
    for (size_t index = 0; index < decisions.size(); ++index) {
        const auto best = std::max_element(values_.begin() + decisions.starts[index],
                                           values_.begin() + decisions.starts[index + 1]);
        chosen[index] = decisions.moves[best - values_.begin()];
    }
}

}  // namespace plyline::douzero
