// The actor's side of self-play: join the learner, and play with its newest weights until it has had enough.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "core/log.h"
#include "selfplay/game.h"
#include "stream/batch_sink.h"
#include "train/net_catalogue.h"

namespace plyline::selfplay {

struct ActorSettings {
    std::string run;
    std::chrono::milliseconds patience{};  // For a learner to start.
    std::optional<size_t> games;
    size_t threads = 1;
    std::string device = "cpu";
    std::optional<uint64_t> batches;  // After so many, it leaves.
};

// What the net's family supplies.
struct ActorParts {
    const train::NetCatalogue& catalogue;
    const Game& game;
    ActorFactory make_actor;
};

// Nothing if no learner came and the run has reached its total.
std::optional<stream::TrainerLink> join_learner(const ActorSettings& settings, Log& log);

// Returns when the learner ends of its own accord. Throws Error if it was killed, and Interrupted after a
// stop signal. `options` gains the learner's settings as defaults.
void run_actor(const ActorSettings& settings, stream::TrainerLink& learner, const ActorParts& parts,
               Options& options, Log& log);

// Beside the generation, a batch's cursor carries the time that it took to play.
inline double playing_seconds_of(const stream::Batch& batch) {
    return std::chrono::duration<double>(std::chrono::microseconds(batch.end.offset)).count();
}

}  // namespace plyline::selfplay
