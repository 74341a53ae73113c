// Who plays each game of a match, and from which opening. More rounds only add games at the end.
#pragma once

#include <cstdint>
#include <vector>

#include "match/settings.h"

namespace plyline::match {

struct Pairing {
    size_t first;
    size_t second;
};

// All counted from 0.
struct Fixture {
    uint64_t game;
    uint64_t pair;  // The same for the two games of an opening. In an unpaired match, each game has its own.
    uint64_t opening;
    size_t pairing;
    size_t white;
    size_t black;
};

class Schedule {
public:
    Schedule(const ScheduleSettings& settings, size_t engines);

    const std::vector<Pairing>& pairings() const { return pairings_; }
    bool is_paired() const;
    uint64_t games_per_opening() const;

    // Nothing for a match without an end.
    std::optional<uint64_t> games() const;

    Fixture fixture(uint64_t game) const;

    // From its number in plyline 0.1.0, where the seeds of a gauntlet did not meet each other.
    uint64_t number_of_unsigned_game(uint64_t game) const;

private:
    uint64_t opening_of(uint64_t game, uint64_t game_of_pairing) const;

    ScheduleSettings settings_;
    std::vector<Pairing> pairings_;
};

}  // namespace plyline::match
