// The family's options, and what its actor plays.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "selfplay/game.h"
#include "tinychess/experience.h"
#include "tinychess/parameters.h"

namespace plyline::tinychess {

using FlagValues = std::map<std::string, std::string>;

// Over the recipe.
Options options_with(const FlagValues& flags = {});

// With weights of generation 7.
Parameters initial_parameters(uint64_t seed);

std::unique_ptr<selfplay::Actor> actor_with(const Parameters& weights, const selfplay::ActorRequest& request,
                                            const FlagValues& flags = {});

struct PlayedBatch {
    // Its next batch, of that size.
    PlayedBatch(selfplay::Actor& actor, size_t size);

    stream::Batch view() const { return {samples.size(), {.window = generation}, payload}; }

    std::vector<std::byte> payload;
    uint64_t generation = 0;
    std::vector<Experience> samples;
};

}  // namespace plyline::tinychess
