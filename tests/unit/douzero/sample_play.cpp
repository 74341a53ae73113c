#include "douzero/sample_play.h"

#include <algorithm>

#include "douzero/parameters.h"
#include "douzero/settings.h"
#include "families/learners/back_ends.h"

namespace plyline::douzero {

Options options_of(const Flags& flags) {
    Options options;
    for (const auto& [name, value] : flags) {
        options.add(name, value);
    }
    return options;
}

std::vector<Frame> random_frames(size_t games) {
    std::vector<Frame> frames;
    Random random(5);
    for (size_t index = 0; index < games; ++index) {
        const size_t first = frames.size();
        doudizhu::Game game(doudizhu::random_deal(random));
        doudizhu::Decisions decisions;
        while (!game.is_over()) {
            const std::span<const doudizhu::Cards> moves = decisions.add(game.view());
            frames.push_back({game.view(), moves[random.below(moves.size())]});
            game.play(frames.back().move);
        }
        for (Frame& frame : std::span(frames).subspan(first)) {
            frame.target = reward(Objective::adp, game.outcome(), frame.view.seat);
        }
    }
    return frames;
}

std::vector<Frame> frames_of(doudizhu::Seat seat, size_t count) {
    std::vector<Frame> frames = random_frames(count / 10 + 1);
    std::erase_if(frames, [&](const Frame& frame) { return frame.view.seat != seat; });
    frames.resize(count);
    return frames;
}

std::vector<float> synthetic_values(doudizhu::Seat seat, size_t tensor, float bias_drop) {
    const train::TensorInfo stored = as_in_pytorch(seat, tensor);
    const float drop = tensor > kRecurrentBias && tensor % 2 == 1 ? bias_drop : 0;
    std::vector<float> values(stored.size());
    for (size_t index = 0; index < values.size(); ++index) {
        const uint64_t bits = scramble(((tensor << 32) + index + 1) * kGoldenStep);
        values[index] = (static_cast<float>(bits >> 48) - 32768) / 0x1p18F - drop;
    }
    std::vector<float> transposed(values.size());
    copy_transposed(stored, values, transposed);
    return transposed;
}

train::Weights synthetic_weights(float bias_drop) {
    return {.read = [bias_drop](const train::TensorInfo& wanted, std::span<float> values) {
        for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
            const std::vector<train::TensorInfo> tensors = seat_tensors(seat);
            if (const auto found = std::ranges::find(tensors, wanted); found != tensors.end()) {
                std::ranges::copy(synthetic_values(seat, found - tensors.begin(), bias_drop), values.begin());
            }
        }
    }};
}

SeatNets with_synthetic_weights(SeatNets nets, float bias_drop) {
    load_weights(synthetic_weights(bias_drop), nets);
    return nets;
}

std::unique_ptr<train::Learner> new_learner(Flags flags, size_t batch_size, size_t threads) {
    flags.insert({{"optimizer", "rmsprop"}, {"precision", "float32"}});
    const Options options = options_of(flags);
    std::unique_ptr<train::Learner> learner =
        make_learner({.net = "douzero",
                      .optimiser = train::parse_optimiser_settings(options),
                      .threads = threads,
                      .batch_size = batch_size},
                     options);
    learner->initialise(1);
    learner->restart_optimiser();
    return learner;
}

std::vector<float> values_of(const train::Learner& learner, const train::TensorInfo& tensor) {
    std::vector<float> values(tensor.size());
    learner.read_tensor(tensor.name, values);
    return values;
}

}  // namespace plyline::douzero
