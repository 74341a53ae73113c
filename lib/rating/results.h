// All that ratings need to know of a set of games: who met whom, with which colour and what results.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/collect.h"

namespace plyline::rating {

using Player = uint32_t;  // An index into Results::names.

// The games in which one player had White against another. Counts are from White's side. They are not
// integers because a fit may be given part of a draw.
struct Pairing {
    Player white = 0;
    Player black = 0;
    double wins = 0;
    double draws = 0;
    double losses = 0;

    void add_game(int white_half_points) { ++*std::array{&losses, &draws, &wins}[white_half_points]; }

    double games() const { return wins + draws + losses; }
    double points() const { return wins + draws / 2; }
    bool white_scored() const { return wins + draws > 0; }
    bool black_scored() const { return losses + draws > 0; }
};

// The openings that two players played once with each colour. Their games are in the pairings too.
struct OpeningPairs {
    uint32_t first = 0;  // Indices of the two pairings.
    uint32_t second = 0;
    std::array<std::array<uint32_t, 3>, 3> counts{};  // By White's half points in the first and second game.

    uint32_t total() const {
        return sum_of(counts, [](const auto& row) { return row[0] + row[1] + row[2]; });
    }
};

struct Results {
    std::vector<std::string> names;  // As the files spell them, in order of appearance.
    std::vector<Pairing> pairings;
    std::vector<OpeningPairs> opening_pairs;
    uint64_t unrated_games = 0;
};

}  // namespace plyline::rating
