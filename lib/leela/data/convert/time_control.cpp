#include "leela/data/convert/time_control.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>

#include <fmt/ranges.h>

#include "core/numbers.h"
#include "core/text.h"

namespace plyline::leela {
namespace {

constexpr double kMinute = 60;
constexpr double kHour = 60 * kMinute;
constexpr double kDay = 24 * kHour;

// Removes the first of `words` that `text` starts with.
bool skip_any(std::string_view& text, std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) {
        if (text.starts_with(word)) {
            text.remove_prefix(word.size());
            return true;
        }
    }
    return false;
}

std::optional<double> take_number(std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    text.remove_prefix(digits.size());
    return parse_real(digits);
}

// In seconds. `unit` is that of a bare number.
std::optional<double> take_time(std::string_view& text, double unit) {
    const std::optional<double> number = take_number(text);
    if (skip_any(text, {"seconds", "second", "secs", "sec", "s", "''", "\""})) {
        unit = 1;
    } else if (skip_any(text, {"minutes", "minute", "mins", "min", "m", "'"})) {
        unit = kMinute;
    } else if (skip_any(text, {"hours", "hour", "h"})) {
        unit = kHour;
    } else if (skip_any(text, {"days", "day"})) {
        unit = kDay;
    }
    return number ? std::optional(*number * unit) : std::nullopt;
}

// `text` is in lower case, without spaces.
std::optional<ClockPeriod> parse_period(std::string_view text) {
    const bool is_in_minutes = skip_any(text, {"g/", "sd/"});  // As US Chess writes it.
    skip_any(text, {"*"});                                     // An hourglass.
    std::optional<double> moves = 0;
    if (std::string_view rest = text; take_number(rest) && skip_any(rest, {"/"})) {
        moves = take_number(text);
        text = rest;
    }
    const std::optional<double> seconds = take_time(text, is_in_minutes ? kMinute : 1);
    std::optional<double> increment = 0;
    skip_any(text, {";"});
    if (skip_any(text, {"+", "|", "inc", "d"})) {
        increment = take_time(text, 1);
    }
    skip_any(text, {"/move", "permove"});
    if (!moves || !seconds || !increment || !text.empty()) {
        return std::nullopt;
    }
    return ClockPeriod{*moves, *seconds, *increment};
}

// Lichess's rule, by the time that a player has for 40 moves.
Speed speed_of(const ClockPeriods& periods) {
    constexpr double kMoves = 40;
    // Where each class ends, by Speed.
    constexpr std::array<double, 5> kLimits = {30, 3 * kMinute, 8 * kMinute, 25 * kMinute, kDay};
    if (periods.empty()) {
        return Speed::correspondence;
    }
    const ClockPeriod& first = periods.front();
    const double repeats = first.moves > 0 ? std::max(kMoves / first.moves, 1.0) : 1;
    const double seconds = repeats * first.seconds + kMoves * first.increment;
    return static_cast<Speed>(std::ranges::upper_bound(kLimits, seconds) - kLimits.begin());
}

// Organisers write 90+30 or 3+2 and mean minutes. The servers always mean seconds, however odd the control.
bool means_minutes(const ClockPeriods& periods, const chess::PgnTags& tags) {
    constexpr double kMostMinutes = 120;
    constexpr double kLeastIncrement = 2;
    constexpr double kMostIncrementsInBase = 5;
    if (periods.empty()) {
        return false;
    }
    const auto& [moves, base, increment] = periods.front();
    if (increment < kLeastIncrement || base > std::min(kMostMinutes, kMostIncrementsInBase * increment)) {
        return false;
    }
    const std::string site = to_lower(tags.find("Site").value_or(""));
    const auto has = [&](std::string_view part) { return site.find(part) != std::string::npos; };
    return has("/broadcast/") || !(has("lichess.org") || has("chess.com"));
}

std::optional<Speed> speed_named_in(std::string_view text) {
    std::string letters(text);
    std::ranges::replace_if(letters, [](unsigned char letter) { return std::isalpha(letter) == 0; }, ' ');
    std::optional<Speed> named;
    for (const std::string_view word : split_words(letters)) {
        // "Daily" is in the names of many blitz arenas.
        const std::optional<Speed> speed = to_lower(word) == "daily" ? std::nullopt : parse_speed(word);
        if (speed && named && speed != named) {
            return std::nullopt;  // "Rapid & Blitz".
        }
        named = speed ? speed : named;
    }
    return named;
}

// ChessBase has an EventType such as "swiss (rapid)", and leaves the speed out of a classical one.
std::optional<Speed> speed_of_event(const chess::PgnTags& tags) {
    const std::optional<std::string_view> type = tags.find("EventType");
    const std::optional<Speed> by_type = speed_named_in(type.value_or(""));
    const std::optional<Speed> named = by_type ? by_type : speed_named_in(tags.find("Event").value_or(""));
    return !named && type ? Speed::classical : named;
}

}  // namespace

std::optional<ClockPeriods> parse_clock_periods(std::string_view text) {
    const std::string compact = to_lower(fmt::to_string(fmt::join(split_words(text), "")));
    ClockPeriods periods;
    if (compact == "-") {
        return periods;
    }
    for (const std::string_view part : split(compact, ':')) {
        const std::optional<ClockPeriod> period = parse_period(part);
        if (!period || period->seconds + period->increment == 0) {
            return std::nullopt;
        }
        periods.push_back(*period);
    }
    return periods;
}

std::optional<Speed> parse_speed(std::string_view word) {
    const std::string lower = to_lower(word);
    if (lower == "daily" || lower == "corr") {
        return Speed::correspondence;
    }
    const auto index = static_cast<size_t>(std::ranges::find(kSpeedNames, lower) - kSpeedNames.begin());
    return index < kSpeedNames.size() ? std::optional(static_cast<Speed>(index)) : std::nullopt;
}

GamePace pace_of(const chess::PgnTags& tags) {
    const std::optional<ClockPeriods> stated = parse_clock_periods(tags.find("TimeControl").value_or(""));
    if (!stated) {
        return {.speed = speed_of_event(tags)};
    }
    ClockPeriods meant = *stated;
    if (means_minutes(meant, tags)) {
        for (ClockPeriod& period : meant) {
            period.seconds *= kMinute;
        }
    }
    // Some programs write "-" where they do not know the clock.
    return {stated, meant, meant.empty() ? speed_of_event(tags).value_or(speed_of(meant)) : speed_of(meant)};
}

}  // namespace plyline::leela
