// One game of self-play, from its random opening to the return of each move.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "chess/game.h"
#include "core/random.h"
#include "tinychess/experience.h"
#include "tinychess/settings.h"

namespace plyline::tinychess {

// Up to that many random plies, after which the game is not over.
chess::Game random_opening(size_t most_plies, Random& random);

// The last move of the side that is now to move, or no move.
chess::Move previous_own_move(std::span<const chess::Move> moves);

class Episode {
public:
    Episode(const PlaySettings& settings, chess::Game opening)
        : settings_(settings), game_(std::move(opening)) {}

    const chess::Game& game() const { return game_; }

    // True if that ended the game. The samples then have their returns.
    bool play(chess::Move move, float log_probability, float value);

    std::span<const Experience> samples() const { return samples_; }

private:
    std::optional<Outcome> outcome() const;
    void assign_returns(Outcome ending);

    PlaySettings settings_;
    chess::Game game_;
    std::vector<Experience> samples_;
};

}  // namespace plyline::tinychess
