// JSON from files and other processes, read in time and memory that its length bounds.
#pragma once

#include <cstdint>
#include <string_view>

#include <nlohmann/json.hpp>

namespace plyline {

// Ours has four levels at most. Each level takes a hundred times its one byte in memory.
inline constexpr int kDeepestJson = 32;

bool is_nested_too_deeply(std::string_view json);

// A discarded value if the text is not JSON, or is nested too deeply. It is never ordered_json, which takes
// time in the square of an object's size.
nlohmann::json parse_json(std::string_view text);

// Throws nlohmann::json::exception with the cause instead. It takes any depth.
nlohmann::json parse_json_or_throw(std::string_view text);

// Throws nlohmann::json::exception for anything but an integer from 0, where get() would convert -1 or
// 1e300.
inline uint64_t json_count(const nlohmann::json& value) {
    return value.get_ref<const nlohmann::json::number_unsigned_t&>();
}

}  // namespace plyline
