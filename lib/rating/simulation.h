// A parametric bootstrap: the games are played again by the fitted model, many times, and each time refitted.
#pragma once

#include <cstdint>
#include <vector>

#include "core/log.h"
#include "rating/game_sampler.h"
#include "rating/problem.h"

namespace plyline::rating {

struct SimulationSettings {
    size_t count = 0;
    size_t threads = 1;
    uint64_t seed = 0;
};

// They depend on the seed and not on the number of threads. Priors are drawn again too.
std::vector<Estimate> simulate(const Problem& problem, const Estimate& estimate, const GameSampler& sampler,
                               const SimulationSettings& settings, Log& log);

}  // namespace plyline::rating
