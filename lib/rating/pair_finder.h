// Finds the games that share an opening: the same two players with colours swapped, the same FEN tag and the
// same round.
#pragma once

#include <cstdint>
#include <vector>

#include "chess/pgn_game.h"
#include "rating/results.h"

namespace plyline::rating {

class PairFinder {
public:
    // Equal for the two games of a pair. 0 if the tags say nothing of the opening.
    static uint64_t opening_key(const chess::PgnTags& tags, Player white, Player black);

    void add(uint64_t opening, uint32_t pairing, int white_half_points) {
        games_.push_back({opening, pairing, static_cast<uint8_t>(white_half_points)});
    }

    // The two games of a pair need not be neighbours.
    std::vector<OpeningPairs> find_pairs() const;

private:
    struct Game {
        uint64_t opening;
        uint32_t pairing;
        uint8_t white_half_points;
    };

    std::vector<Game> games_;
};

}  // namespace plyline::rating
