// All that a command line says about a match.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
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
    bool ponders = false;
    bool scores_for_white = false;
    bool skips_unknown_options = false;  // With a warning, where otherwise the match is refused.
    std::string first_lines;             // Sent before "uci".
    bool is_in_debug_mode = false;
    std::string stderr_file;
    std::string polyglot_book;
    uint64_t polyglot_plies = UINT64_MAX;
};

enum class BookFormat { by_content, epd, pgn, polyglot };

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
    bool shuffles_as_fastchess = false;
};

// When the games move on to the next opening.
enum class OpeningPolicy {
    shared,     // After its games; every pairing goes through the same series.
    in_turn,    // After its games; the pairings take turns in one series.
    encounter,  // After a pairing's games of one round.
    round
};

struct ScheduleSettings {
    std::optional<uint64_t> rounds;  // Nothing: no end.
    uint64_t games_per_round = 2;    // For each pairing.
    size_t gauntlet_seeds = 0;       // How many engines meet all the others; 0 for a round robin.
    bool swaps_colors = true;
    bool first_plays_black = false;
    std::optional<uint64_t> games_per_opening;  // Nothing: 2 if that makes pairs, and else 1.
    OpeningPolicy policy = OpeningPolicy::shared;
    uint64_t most_openings = UINT64_MAX;  // After so many they start again.
    bool is_pyramid = false;              // Each engine in turn meets those before it.
};

enum class Notation { san, lan, uci };

// What a move's comment may tell after its score, depth and time, in the order in which it does.
enum class MoveDetail { timeleft, latency, nodes, seldepth, nps, hashfull, tbhits, pv };

struct PgnSettings {
    std::string file;  // Empty: none. "-": standard output.
    std::string event = "match-run";
    std::string site = "?";
    bool has_comments = true;
    std::set<MoveDetail> details;
    std::vector<std::string> line_patterns;  // The engine's last line that matches each is quoted too.
    Notation notation = Notation::san;
    bool appends = true;
    bool has_crc = false;
};

struct TablebaseSettings {
    std::string folders;  // Empty: none.
    int most_pieces = 0;  // 0: as many as the tables have.
    bool ignores_fifty_moves = false;
    bool judges_wins = true;
    bool judges_draws = true;
};

enum class LogLevel { trace, info, warn, err, fatal };

struct LogSettings {
    std::string file;  // Empty: none.
    LogLevel level = LogLevel::warn;
    bool appends = true;
    bool is_compressed = false;
    bool has_engine_lines = false;
    bool shows_engine_lines = false;  // On the console.
    bool shows_latency = false;
    bool is_strict = false;  // A warning about an engine ends the match.
    bool has_one_line_warnings = false;
};

// Whose lines are printed. fastchess has a layout of its own that resembles that of cutechess.
enum class Layout { own, fastchess, fastchess_as_cutechess, cutechess };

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
    TablebaseSettings tablebases;
    LogSettings log;
    Layout layout = Layout::own;
    std::string epd_file;  // For each game's last position.
    bool appends_epd = true;
    bool counts_pairs = true;
    bool checks_pvs = false;
    bool checks_mate_pvs = false;
    bool recovers = true;        // Or else a crash or a hang ends the match.
    bool continues_pgn = true;   // Or else the match is new, whatever the file holds.
    bool probes_engines = true;  // Or else a signature rests on files and settings alone.
    double seconds_between_games = 0;
    std::optional<std::vector<int>> cpus;  // To bind the games to. Empty: all that we may use.
};

}  // namespace plyline::match
