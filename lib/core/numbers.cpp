#include "core/numbers.h"

#include <array>
#include <cmath>

#include <fmt/format.h>

#include "core/text.h"

namespace plyline {
namespace {

constexpr std::string_view kTimeUnits = "smhd";
constexpr std::array<double, 4> kUnitSeconds = {1, 60, 3600, 86400};

// A number with an optional k, m, g or t, each `base` times the one before.
std::optional<double> parse_with_suffix(std::string text, double base) {
    std::erase(text, '_');
    double scale = 1;
    const size_t power = text.empty() ? std::string::npos : std::string_view("kmgt").find(text.back());
    if (power != std::string::npos) {
        scale = std::pow(base, static_cast<double>(power + 1));
        text.pop_back();
    }
    const std::optional<double> number = parse_real(trim(text));
    if (!number || *number < 0 || *number * scale >= 0x1p63) {
        return std::nullopt;
    }
    return *number * scale;
}

std::optional<double> parse_clock_time(std::string_view text) {
    const std::vector<std::string_view> fields = split(text, ':');
    if (fields.size() < 3 || fields.size() > kUnitSeconds.size()) {
        return std::nullopt;  // Two fields could be hours and minutes, or minutes and seconds.
    }
    double seconds = 0;
    for (size_t unit = 0; unit < fields.size(); ++unit) {
        const std::optional<double> number = parse_real(fields[fields.size() - 1 - unit]);
        if (!number || *number < 0) {
            return std::nullopt;
        }
        seconds += *number * kUnitSeconds[unit];
    }
    return seconds;
}

}  // namespace

std::optional<double> parse_real(std::string_view text) {
    const std::optional<double> value = parse_whole_text<double>(text);
    return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<uint64_t> parse_count(std::string_view text) {
    std::string digits = to_lower(text);
    std::erase(digits, '_');
    if (const std::optional<uint64_t> exact = parse_whole_text<uint64_t>(digits)) {
        return exact;  // A seed may use all 64 bits, which a double cannot hold.
    }
    if (digits.ends_with(".000")) {
        return std::nullopt;  // In much of the world the point marks thousands.
    }
    const std::optional<double> value = parse_with_suffix(digits, 1000);
    if (!value || std::abs(*value - std::round(*value)) > *value * 1e-14) {
        return std::nullopt;
    }
    return static_cast<uint64_t>(std::round(*value));
}

std::optional<uint64_t> parse_bytes(std::string_view text) {
    std::string lower = to_lower(text);
    if (lower.ends_with("ib")) {
        lower.resize(lower.size() - 2);
    } else if (lower.ends_with('b')) {
        lower.pop_back();
    }
    const std::optional<double> value = parse_with_suffix(lower, 1024);
    return value ? std::optional(static_cast<uint64_t>(*value)) : std::nullopt;
}

std::optional<double> parse_duration(std::string_view text) {
    if (text.find(':') != std::string_view::npos) {
        return parse_clock_time(text);
    }
    if (const std::optional<double> bare = parse_real(text)) {
        return *bare >= 0 ? bare : std::nullopt;
    }
    double seconds = 0;
    do {
        const size_t end = text.find_first_of(kTimeUnits);
        const std::optional<double> number = parse_real(trim(text.substr(0, end)));
        if (end == std::string_view::npos || !number || *number < 0) {
            return std::nullopt;
        }
        seconds += *number * kUnitSeconds[kTimeUnits.find(text[end])];
        text.remove_prefix(end + 1);
    } while (!text.empty());
    return seconds;
}

std::optional<bool> parse_boolean(std::string_view text) {
    const std::string lower = to_lower(text);
    if (lower == "true" || lower == "yes" || lower == "on" || lower == "1") {
        return true;
    }
    if (lower == "false" || lower == "no" || lower == "off" || lower == "0") {
        return false;
    }
    return std::nullopt;
}

std::string format_count(uint64_t count) {
    return fmt::format("{}", fmt::group_digits(count));
}

std::string format_count(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_bytes(uint64_t bytes) {
    constexpr std::array<std::string_view, 4> kUnits = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024) {
        return fmt::format("{} bytes", bytes);
    }
    double size = static_cast<double>(bytes) / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) {
        size /= 1024;
    }
    return fmt::format("{:.1f} {}", size, kUnits[unit]);
}

std::string format_duration(double seconds) {
    if (seconds < 60) {
        return fmt::format("{:.1f}s", seconds);
    }
    const auto whole = static_cast<uint64_t>(std::min(seconds, 0x1p62));
    if (whole < 3600) {
        return fmt::format("{}m{:02}s", whole / 60, whole % 60);
    }
    if (whole < 86400) {
        return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
    }
    return fmt::format("{}d{:02}h", whole / 86400, whole / 3600 % 24);
}

}  // namespace plyline
