// The wall clock as text.
#pragma once

#include <array>
#include <ctime>
#include <string>

#include <fmt/format.h>

namespace plyline::match {

// `format` is strftime's.
inline std::string local_time(const char* format, std::time_t moment = std::time(nullptr)) {
    std::tm fields = {};
    localtime_r(&moment, &fields);
    std::array<char, 64> text{};
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
#pragma GCC diagnostic pop
}

// "01:02:03".
inline std::string duration_text(int64_t seconds) {
    return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace plyline::match
