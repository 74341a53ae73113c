// What limits an engine's searches, and its clock during one game. Times are in seconds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "chess/types.h"

namespace plyline::match {

struct TimeControl {
    uint64_t moves = 0;  // After so many, `base` is added again. 0: never.
    double base = 0;
    double increment = 0;

    bool operator==(const TimeControl&) const = default;
};

// "[MOVES/]TIME[+INCREMENT]", where TIME may be MINUTES:SECONDS, MOVES may be inf, and seconds may end in s.
std::optional<TimeControl> parse_time_control(std::string_view text);

std::optional<double> parse_clock_time(std::string_view text);

struct SearchLimits {
    std::optional<TimeControl> time_control;
    std::optional<double> move_time;
    std::optional<uint64_t> nodes;
    std::optional<uint64_t> depth;
    // UCI has no word for these, so the engine is told to stop once it reports so many.
    std::optional<uint64_t> soft_nodes;
    // An overrun up to this is put down to pipes and the scheduler.
    double margin = 0.05;
    // An engine hangs if it takes longer to answer "uci" or "isready".
    double timeout = 60;
    // In its place: for "uci", for "ucinewgame", and for any other answer outside a search.
    std::optional<double> startup_timeout;
    std::optional<double> new_game_timeout;
    std::optional<double> ping_timeout;

    bool operator==(const SearchLimits&) const = default;
};

// The value of PGN's TimeControl tag.
std::string time_control_tag(const SearchLimits& limits);

class Clock {
public:
    explicit Clock(const SearchLimits& limits);

    // The whole line, for the owner of this clock.
    std::string go_command(chess::Color mover, const Clock& opponent) const;

    // A move that takes longer loses on time. Infinite without a time limit.
    double time_allowed() const;

    double time_left() const { return limits_.move_time.value_or(left_); }

    void spend(double seconds);

private:
    SearchLimits limits_;
    double left_ = 0;
    uint64_t moves_made_ = 0;
};

}  // namespace plyline::match
