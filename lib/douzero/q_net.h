// One seat's net as a player uses it, whichever back end computes it.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

#include "doudizhu/player.h"
#include "train/net_formats.h"

namespace plyline::douzero {

class QNet {
public:
    virtual ~QNet() = default;

    // For the log: "tuned back end, AVX2, float32, 1 thread".
    virtual std::string description() const = 0;

    // `tensor` is a place in seat_tensors(). All are set before the first evaluate().
    virtual void set_tensor(size_t tensor, std::span<const float> values) = 0;

    // One value for each of decisions.moves. There is at least one.
    virtual void evaluate(const doudizhu::Decisions& decisions, std::span<float> values) = 0;
};

using SeatNets = std::array<std::unique_ptr<QNet>, doudizhu::kSeats>;

void load_weights(const train::Weights& weights, const SeatNets& nets);

// Plays the move of the highest value, and the first of equals.
class GreedyPlayer final : public doudizhu::Player {
public:
    explicit GreedyPlayer(SeatNets nets) : nets_(std::move(nets)) {}

    const SeatNets& nets() const { return nets_; }

    void choose(const doudizhu::Decisions& decisions, std::span<const uint64_t> keys,
                std::span<doudizhu::Cards> chosen) override;

private:
    SeatNets nets_;
    std::vector<float> values_;
};

}  // namespace plyline::douzero
