// JSON from files and other processes, read in time and memory that its length bounds.
#pragma once

#include <cstdint>
#include <string_view>

#include <nlohmann/json.hpp>

namespace plyline {

// Ours has four levels at most. Each level takes a hundred times its one byte in memory.
inline constexpr int kDeepestJson = 32;

inline bool is_nested_too_deeply(std::string_view json) {
    int depth = 0;
    bool is_in_string = false;
    for (size_t at = 0; at < json.size() && depth <= kDeepestJson && depth >= 0; ++at) {
        if (json[at] == '"') {
            is_in_string = !is_in_string;
        } else if (is_in_string) {
            at += json[at] == '\\' ? 1 : 0;
        } else if (json[at] == '[' || json[at] == '{') {
            ++depth;
        } else if (json[at] == ']' || json[at] == '}') {
            --depth;
        }
    }
    return depth > kDeepestJson;
}

// A discarded value if the text is not JSON, or is nested too deeply. It is never ordered_json, which takes
// time in the square of an object's size.
inline nlohmann::json parse_json(std::string_view text) {
    return nlohmann::json::parse(is_nested_too_deeply(text) ? "" : text, nullptr, false);
}

// Throws nlohmann::json::exception for anything but an integer from 0, where get() would convert -1 or
// 1e300.
inline uint64_t json_count(const nlohmann::json& value) {
    return value.get_ref<const nlohmann::json::number_unsigned_t&>();
}

}  // namespace plyline
