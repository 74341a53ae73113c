// The flags of Deep Monte-Carlo, named after DouZero's, and their values once parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "doudizhu/game.h"

namespace plyline::douzero {

enum class Objective { adp, wp, logadp };

// What every frame of this seat is trained towards.
float reward(Objective objective, const doudizhu::Outcome& outcome, doudizhu::Seat seat);

struct Settings {
    Objective objective = Objective::adp;
    double exploration = 0.01;
    size_t unroll_length = 100;
    size_t buffers = 8;
    std::optional<uint64_t> total_frames;  // For each seat.

    // In one batch of an actor, so that its ring holds about `buffers` unrolls of each seat.
    size_t frames_sent_at_once() const;
};

std::vector<Flag> training_flags();
std::vector<Flag> actor_flags();
Settings parse_settings(const Options& options);

}  // namespace plyline::douzero
