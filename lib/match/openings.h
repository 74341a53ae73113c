// The endless series of a match's openings. Each depends only on its number, the book and the seed.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "chess/polyglot.h"
#include "match/book.h"

namespace plyline::match {

// By Scharnagl's number, 0 to 959. Number 518 is standard chess.
chess::Position chess960_start(int number);

// Double Fischer random chess.
chess::Position dfrc_start(int white_number, int black_number);

// By colour: the Polyglot book, if any, from which that side takes its moves while the game is shorter than
// `plies`.
struct PolyglotSide {
    const chess::PolyglotBook* book = nullptr;
    uint64_t plies = 0;
};
using PolyglotSides = std::array<PolyglotSide, 2>;

class Openings {
public:
    Openings(OpeningSettings settings, const Book& book, uint64_t seed);

    // The game is never over in it. A book that has been used up starts again.
    Opening opening(uint64_t number, const PolyglotSides& sides = {}) const;

    // The same, from another start, in which the game is not over.
    Opening with_random_plies(Opening base, uint64_t number) const;

    // How many there are before the random plies.
    uint64_t starts() const;

private:
    Opening before_random_plies(uint64_t number) const;

    OpeningSettings settings_;
    const Book& book_;
    uint64_t seed_;
    std::vector<size_t> order_;  // Of the book, or else of the Chess960 starts.
};

}  // namespace plyline::match
