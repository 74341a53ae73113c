// All that self-play knows of a game. Its family also supplies a catalogue and a learner, as any other does.
//
// The learner keeps the experience, through Learner::replay(), and draws its steps from that. Whenever it has
// stepped and comes back for more, every tensor that is not the optimiser's is published, if it has changed.
// On a GPU that may wait a few steps. The generation of those weights is the number of steps that the run had
// then taken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "stream/batch.h"
#include "train/model/tensor_info.h"

namespace plyline::selfplay {

struct WeightsUpdate {
    struct Tensor {
        train::TensorInfo info;
        std::span<const float> values;
    };

    uint64_t generation = 0;
    // Those that differ from the actor's; the first time, all. With the rest, they are one whole generation.
    std::vector<Tensor> changed;
};

// Many games in flight. All it does must follow from its seed and from the order of these calls.
class Actor {
public:
    virtual ~Actor() = default;

    // For the log: "256 games at once, bf16, 1 thread".
    virtual std::string description() const = 0;

    // Comes before the first advance(), and then between any two calls. The values last only for the call,
    // so copy or convert them.
    virtual void take_weights(const WeightsUpdate& update) = 0;

    // Takes every game one decision further, with the net run on all as one batch, and replaces those that
    // end. Weights and signals wait while it runs, so it should take milliseconds.
    virtual void advance() = 0;

    // Whether the games that have ended hold Game::batch_size() samples that were not written yet.
    virtual bool has_batch() const = 0;

    // Writes those in the catalogue's encoding. Returns the oldest generation that chose one of their moves.
    virtual uint64_t write_batch(std::span<std::byte> payload) = 0;
};

struct ActorRequest {
    std::string net;        // As NetCatalogue::resolve() spells it.
    size_t batch_size = 0;  // Game::batch_size(), as the learner found it.
    uint64_t seed = 0;      // No other actor of the run has had it.
    size_t games = 0;       // To keep in flight: --games, or else Game::default_games().
    size_t threads = 1;
    std::string device = "cpu";  // "cpu" or "cuda:N", and only one that exists.
};

using ActorFactory = std::unique_ptr<Actor> (*)(const ActorRequest& request, const Options& options);

// The half that needs no libtorch.
class Game {
public:
    virtual ~Game() = default;

    // Samples in a batch that an actor sends, given train-step's flags. It is no concern of --batch-size,
    // which the learner reads for itself. Up to 8 wait in each actor's ring, so large ones add to policy lag.
    virtual size_t batch_size(const Options& options) const = 0;

    virtual size_t default_games() const = 0;

    // The family's flags for self-play: what may differ from one actor to the next.
    virtual std::vector<Flag> actor_flags() const { return {}; }
};

// For a learner: what write_batch() returned for this batch.
inline uint64_t generation_of(const stream::Batch& batch) {
    return batch.end.window;
}

}  // namespace plyline::selfplay
