// Finds the games that share an opening: the same two players with colours swapped, the same FEN tag and the
// same round.
#pragma once

#include <cstdint>
#include <vector>

#include "chess/pgn_game.h"
#include "rating/key_index.h"
#include "rating/results.h"

namespace plyline::rating {

class PairFinder {
public:
    // 0 if the tags say nothing of the opening.
    static uint64_t opening_key(const chess::PgnTags& tags);

    // Equal for the two games of a pair.
    static uint64_t pair_key(uint64_t opening, Player white, Player black);

    // The two games of a pair may be up to kReach games apart.
    void add(uint64_t opening, uint32_t pairing, int white_half_points);

    std::vector<OpeningPairs> finish();

private:
    // Far more than any runner plays at once, and few enough to stay in the cache.
    static constexpr size_t kReach = 1 << 14;

    struct Game {
        uint64_t opening;
        uint32_t pairing;
        uint8_t white_half_points;
        bool is_paired = false;
    };

    void pair_up();

    std::vector<Game> games_;
    std::vector<uint32_t> heads_;
    std::vector<uint32_t> next_;
    KeyIndex matchups_;
    std::vector<OpeningPairs> pairs_;
};

}  // namespace plyline::rating
