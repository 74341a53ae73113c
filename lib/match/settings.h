// All that a command line says about a match.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "match/adjudicator.h"
#include "match/clock.h"
#include "match/sprt.h"

namespace plyline::match {

struct OptionValue {
    std::string name;
    std::string value;

    bool operator==(const OptionValue&) const = default;
};

struct EngineSettings {
    std::string name;     // Empty: the one that the engine gives.
    std::string command;  // A program, perhaps followed by arguments.
    std::vector<std::string> arguments;
    std::string folder;  // Empty: ours.
    std::vector<OptionValue> options;
    SearchLimits limits;
    bool restarts_every_game = false;
};

enum class BookFormat { by_content, epd, pgn };

struct OpeningSettings {
    std::string file;  // Empty: no book.
    BookFormat format = BookFormat::by_content;
    bool is_shuffled = false;
    uint64_t first = 0;
    uint64_t book_plies = UINT64_MAX;  // The most that are taken from a game.
    uint64_t random_plies = 0;         // Played after the book's.
    bool is_chess960 = false;
    uint64_t extra_random_plies = 0;  // Up to so many more.
    bool is_dfrc = false;             // With is_chess960: each side has a start of its own.
};

struct ScheduleSettings {
    std::optional<uint64_t> rounds;  // Nothing: no end.
    uint64_t games_per_round = 2;    // For each pairing.
    size_t gauntlet_seeds = 0;       // How many engines meet all the others; 0 for a round robin.
    bool swaps_colors = true;
    bool first_plays_black = false;
};

struct PgnSettings {
    std::string file;  // Empty: none. "-": standard output.
    std::string event = "match-run";
    std::string site = "?";
    bool has_comments = true;
    bool has_nodes = false;
};

struct MatchSettings {
    std::vector<EngineSettings> engines;
    OpeningSettings openings;
    ScheduleSettings schedule;
    AdjudicationRules adjudication;
    std::optional<Sprt> sprt;
    PgnSettings pgn;
    std::optional<uint64_t> seed;
    size_t concurrency = 1;
    std::optional<double> max_seconds;
    bool traces_engines = false;
};

}  // namespace plyline::match
