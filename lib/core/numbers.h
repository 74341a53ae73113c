// Numbers, sizes and times as people type them and read them. A parser takes the whole text or nothing.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace plyline {

template <typename Number>
std::optional<Number> parse_whole_text(std::string_view text) {
    if (text.starts_with('+') && !text.substr(1).starts_with('-')) {
        text.remove_prefix(1);
    }
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) {
        return std::nullopt;
    }
    return value;
}

// "-12", "+3".
inline std::optional<int64_t> parse_integer(std::string_view text) {
    return parse_whole_text<int64_t>(text);
}

// A finite number: "0.5", "8.75e-4".
std::optional<double> parse_real(std::string_view text);

// An integer from 0: "16384", "1e8", "100M", "1.5k", "100_000". Suffixes are powers of 1000.
std::optional<uint64_t> parse_count(std::string_view text);

// Bytes: "512M", "2GB", "1.5GiB". Suffixes are powers of 1024.
std::optional<uint64_t> parse_bytes(std::string_view text);

// Seconds: "90", "90s", "30m", "1h30m", "2d", "HH:MM:SS", "DD:HH:MM:SS".
std::optional<double> parse_duration(std::string_view text);

// true, yes, on, 1 or false, no, off, 0, in any case.
std::optional<bool> parse_boolean(std::string_view text);

// "434,921".
std::string format_count(uint64_t count);

// "1 thread", "2,048 threads": for a noun whose plural adds an s.
std::string format_count(uint64_t count, std::string_view noun);

// "1.5 GiB".
std::string format_bytes(uint64_t bytes);

// "4.2s", "3m05s", "2h10m".
std::string format_duration(double seconds);

}  // namespace plyline
