#include "match/clock.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "core/numbers.h"
#include "core/text.h"

namespace plyline::match {
namespace {

constexpr double kLongestClock = 1e9;

// Never 0, which many engines take for no limit.
int64_t integer_milliseconds(double seconds) {
    return std::max<int64_t>(1, std::llround(1000 * seconds));
}

}  // namespace

std::optional<double> parse_clock_time(std::string_view text) {
    const std::vector<std::string_view> parts =
        split(text.substr(0, text.size() - (text.ends_with('s') ? 1 : 0)), ':');
    double seconds = 0;
    for (const std::string_view part : parts) {
        const std::optional<double> value = parse_real(part);
        if (!value || *value < 0) {
            return std::nullopt;
        }
        seconds = 60 * seconds + *value;
    }
    return parts.size() <= 2 && seconds <= kLongestClock ? std::optional(seconds) : std::nullopt;
}

std::optional<TimeControl> parse_time_control(std::string_view text) {
    std::optional<uint64_t> moves = 0;
    if (const size_t slash = text.find('/'); slash != std::string_view::npos) {
        const std::string_view period = text.substr(0, slash);
        moves = period == "inf" || period == "infinite" ? 0 : parse_count(period);
        text.remove_prefix(slash + 1);
    }
    const size_t plus = text.find('+');
    const std::optional<double> base = parse_clock_time(text.substr(0, plus));
    const std::optional<double> increment =
        plus == std::string_view::npos ? 0.0 : parse_clock_time(text.substr(plus + 1));
    if (!moves || !base || !increment || *base + *increment == 0) {
        return std::nullopt;
    }
    return TimeControl{*moves, *base, *increment};
}

std::string time_control_tag(const SearchLimits& limits) {
    if (limits.move_time) {
        return fmt::format("{}/move", *limits.move_time);
    }
    if (!limits.time_control) {
        return "-";
    }
    const auto& [moves, base, increment] = *limits.time_control;
    return fmt::format("{}{}{}", moves > 0 ? fmt::format("{}/", moves) : "", base,
                       increment > 0 ? fmt::format("+{}", increment) : "");
}

Clock::Clock(const SearchLimits& limits) : limits_(limits) {
    if (limits.time_control) {
        left_ = limits.time_control->base + limits.time_control->increment;
    }
}

std::string Clock::go_command(chess::Color mover, const Clock& opponent) const {
    std::string command = "go";
    const auto add = [&command](std::string_view name, auto value) {
        fmt::format_to(std::back_inserter(command), " {} {}", name, value);
    };
    if (limits_.time_control) {
        // Engines expect both clocks, even if the opponent has none.
        const Clock& other = opponent.limits_.time_control ? opponent : *this;
        const Clock& white = mover == chess::Color::white ? *this : other;
        const Clock& black = mover == chess::Color::white ? other : *this;
        add("wtime", integer_milliseconds(white.left_));
        add("btime", integer_milliseconds(black.left_));
        add("winc", std::llround(1000 * white.limits_.time_control->increment));
        add("binc", std::llround(1000 * black.limits_.time_control->increment));
        if (const uint64_t period = limits_.time_control->moves; period > 0) {
            add("movestogo", period - moves_made_ % period);
        }
    }
    if (limits_.move_time) {
        add("movetime", integer_milliseconds(*limits_.move_time));
    }
    if (limits_.nodes) {
        add("nodes", *limits_.nodes);
    }
    if (limits_.depth) {
        add("depth", *limits_.depth);
    }
    return command + '\n';
}

double Clock::time_allowed() const {
    const double unlimited = std::numeric_limits<double>::infinity();
    return (limits_.time_control ? left_ : limits_.move_time.value_or(unlimited)) + limits_.margin;
}

void Clock::spend(double seconds) {
    if (!limits_.time_control) {
        return;
    }
    const TimeControl& control = *limits_.time_control;
    left_ = std::max(0.0, left_ - seconds) + control.increment;
    ++moves_made_;
    if (control.moves > 0 && moves_made_ % control.moves == 0) {
        left_ += control.base;
    }
}

}  // namespace plyline::match
