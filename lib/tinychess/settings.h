// The family's flags for train-step, and their values once parsed. The defaults are the catalogue's recipe.
#pragma once

#include <cstdint>
#include <vector>

#include "core/command.h"
#include "core/options.h"

namespace plyline::tinychess {

// How games are played and scored.
struct PlaySettings {
    size_t max_plies = 0;
    size_t random_plies = 0;
    float adjudication_weight = 0;
    float material_reward = 0;
    float discount = 1;
    float gae_lambda = 1;
};

struct ReplaySettings {
    size_t size = 0;
    uint64_t max_reuse = 1;
    uint64_t max_lag = 0;
};

struct LossSettings {
    float clip = 0;
    bool normalises_advantages = false;
    float value_cost = 0;
    float entropy_bonus = 0;
    float compute_cost = 0;
    float terminal_weight = 0;
    float terminal_tau = 1;
};

struct Settings {
    PlaySettings play;
    ReplaySettings replay;
    LossSettings loss;
};

std::vector<Flag> training_flags();
Settings parse_settings(const Options& options);

}  // namespace plyline::tinychess
