// JSON as the tools print it: keys in the order given, null for what is unknown, and always valid UTF-8.
#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

namespace plyline {

using Json = nlohmann::ordered_json;

template <typename Value>
Json json_or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

// These are not inline, since the library's printer takes seconds to compile.
std::string json_text(const Json& json, int indent = -1);
std::string json_text(const nlohmann::json& json, int indent = -1);
std::string ascii_json_text(const Json& json);

inline std::string json_line(const Json& json) {
    return json_text(json) + "\n";
}

}  // namespace plyline
