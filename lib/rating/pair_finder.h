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
    void add(const chess::PgnTags& tags, const Pairing& players, uint32_t pairing, int white_half_points);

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
