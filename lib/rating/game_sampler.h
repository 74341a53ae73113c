// Plays a problem's games again by the fitted model.
//
// The two games of an opening pair are not independent: an opening that favours White does so in both. So
// a share of the pairs draws both results from one random number. That keeps each game's chances, and the
// share is chosen to give the correlation that the real pairs show.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/random.h"
#include "rating/problem.h"

namespace plyline::rating {

class GameSampler {
public:
    GameSampler(const Problem& problem, std::span<const OpeningPairs> opening_pairs,
                const Estimate& estimate);

    // Replaces the results of the problem's pairings.
    void sample(Random& random, std::span<Pairing> pairings) const;

    // None if there are too few to measure their correlation.
    uint64_t pairs_used() const { return pairs_used_; }

    // Between White's scores in the two games of a pair.
    double correlation() const { return correlation_; }

private:
    // A game's result by a 32-bit random number: a win below the first, a draw below the second.
    struct Thresholds {
        uint32_t win;
        uint32_t win_or_draw;
        uint32_t free_games;  // Those that are not coupled.
    };

    struct Coupling {
        uint32_t first;
        uint32_t second;
        uint32_t pairs;
        uint32_t flip;  // All ones to make the second result the opposite of the first.
    };

    void couple(const Problem& problem, std::span<const OpeningPairs> opening_pairs,
                const Estimate& estimate);

    std::vector<Thresholds> thresholds_;
    std::vector<Coupling> couplings_;
    uint64_t pairs_used_ = 0;
    double correlation_ = 0;
};

}  // namespace plyline::rating
