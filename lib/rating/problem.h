// What a fit is given and what it finds. Strengths and the white advantage are in logits.
#pragma once

#include <optional>
#include <vector>

#include "core/collect.h"
#include "rating/results.h"

namespace plyline::rating {

// A Gaussian prior.
struct Prior {
    double mean = 0;
    double deviation = 1;

    double weight() const { return 1 / (deviation * deviation); }
};

struct FixedAnchor {
    Player player;
    double strength;
};

struct LooseAnchor {
    Player player;
    Prior strength;
};

struct Relation {
    Player newer;
    Player older;
    Prior lead;
};

// The white advantage or the draw rate: held at its value, fitted freely, or fitted with a prior.
struct SharedTerm {
    double value = 0;
    bool is_fitted = false;
    std::optional<Prior> prior;
};

struct Assumptions {
    std::vector<FixedAnchor> fixed;
    std::vector<LooseAnchor> loose;
    std::vector<Relation> relations;
    SharedTerm advantage;
    SharedTerm draw_rate{0.5};
    // Whether to maximise the likelihood of wins, draws and losses, rather than make each player's expected
    // points equal the real ones. Priors need it.
    bool uses_likelihood = false;

    std::vector<Player> anchored_players() const {
        std::vector<Player> players = map_to_vector(fixed, &FixedAnchor::player);
        for (const LooseAnchor& anchor : loose) {
            players.push_back(anchor.player);
        }
        return players;
    }
};

struct Problem {
    size_t players = 0;
    std::vector<Pairing> pairings;
    Assumptions assumptions;
};

struct Estimate {
    std::vector<double> strengths;
    double advantage = 0;
    double draw_rate = 0.5;

    double white_lead(const Pairing& pairing) const {
        return strengths[pairing.white] + advantage - strengths[pairing.black];
    }
};

}  // namespace plyline::rating
