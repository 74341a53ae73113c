// Time controls as PGN files and people write them, and their speed classes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "chess/pgn_game.h"

namespace plyline::leela {

enum class Speed : uint8_t { ultrabullet, bullet, blitz, rapid, classical, correspondence };

inline constexpr std::array<std::string_view, 6> kSpeedNames = {"ultrabullet", "bullet",    "blitz",
                                                                "rapid",       "classical", "correspondence"};

struct ClockPeriod {
    double moves = 0;  // 0 for the rest of the game.
    double seconds = 0;
    double increment = 0;  // Or delay.

    bool operator==(const ClockPeriod&) const = default;
};

// Empty for a game without a clock.
using ClockPeriods = std::vector<ClockPeriod>;

// "180+2", "600", "1/86400", "40/7200:3600", "-", "3m+2s", "90'+30''", "G/30;d5". Bare numbers are seconds.
std::optional<ClockPeriods> parse_clock_periods(std::string_view text);

// One of kSpeedNames, or another site's word for it, in any case.
std::optional<Speed> parse_speed(std::string_view word);

struct GamePace {
    std::optional<ClockPeriods> stated;  // By the TimeControl tag.
    std::optional<ClockPeriods> meant;   // The same, unless the tag is plainly in minutes.
    std::optional<Speed> speed;          // By that, or else by the event.
};

GamePace pace_of(const chess::PgnTags& tags);

}  // namespace plyline::leela
