// The counts of a match so far.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "match/game_record.h"
#include "match/schedule.h"

namespace plyline::match {

size_t white_half_points(chess::PgnResult result);

// From the side of a pairing's first engine, by half points.
struct PairingScore {
    std::array<uint64_t, 3> games{};
    std::array<uint64_t, 5> pairs{};  // Complete ones only.
    // The same without repeats and breakdowns.
    std::array<uint64_t, 3> rated_games{};
    std::array<uint64_t, 5> rated_pairs{};
    uint64_t breakdowns = 0;
    uint64_t split_pairs = 0;  // With a win each.
    std::array<uint64_t, 3> games_as_white{};

    uint64_t losses() const { return games[0]; }
    uint64_t draws() const { return games[1]; }
    uint64_t wins() const { return games[2]; }
    uint64_t played() const { return losses() + draws() + wins(); }

    // With more than a tenth of the games lost to breakdowns, the rest are no fair sample.
    bool is_spoiled() const { return 10 * breakdowns > played(); }
};

using FaultCounts = std::array<uint64_t, kFaultKinds>;

// A game, or a pair.
struct Outcome {
    size_t half_points;
    uint64_t key;  // Of the players, the moves and the result.
    bool is_breakdown;
};

// Enough to continue a match without its games.
struct Standing {
    std::vector<PairingScore> scores;  // By pairing.
    std::vector<FaultCounts> faults;   // By engine.
    std::map<uint64_t, Outcome> half_played_pairs;
    uint64_t first_unplayed = 0;
    std::set<uint64_t> later_games;  // Played, and beyond that one.
    uint64_t repeated_games = 0;

    uint64_t games() const { return first_unplayed + later_games.size(); }
};

class Scoreboard {
public:
    Scoreboard(const Schedule& schedule, std::vector<std::string> names, bool counts_pairs = true);

    // Before any add(). Repeats of its games will go unnoticed.
    void restore(Standing standing) { standing_ = std::move(standing); }
    const Standing& standing() const { return standing_; }

    // Each game once, in any order. Returns whether it repeats an earlier one move for move.
    bool add(const GameRecord& record);
    bool has(uint64_t game) const {
        return game < standing_.first_unplayed || standing_.later_games.contains(game);
    }

    const Schedule& schedule() const { return schedule_; }
    const std::vector<std::string>& names() const { return names_; }
    const PairingScore& score(size_t pairing) const { return standing_.scores[pairing]; }
    const FaultCounts& faults(size_t engine) const { return standing_.faults[engine]; }
    uint64_t games() const { return standing_.games(); }
    uint64_t repeated_games() const { return standing_.repeated_games; }

    // Whether the statistics are those of pairs.
    bool has_pairs() const { return has_pairs_; }

    // How many games have come since the last that could be rated.
    uint64_t games_without_news() const { return games_without_news_; }

    // What the statistics rest on: the rated pairs, or games if there are no pairs. None if it is spoiled.
    OutcomeCounts outcomes(size_t pairing) const;

private:
    void rate(const Outcome& outcome, std::span<uint64_t> counts);

    Schedule schedule_;
    std::vector<std::string> names_;
    bool has_pairs_;
    Standing standing_;
    std::unordered_set<uint64_t> rated_keys_;
    std::unordered_set<uint64_t> move_checksums_;
    uint64_t games_without_news_ = 0;
};

}  // namespace plyline::match
