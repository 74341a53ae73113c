#include "core/json_input.h"

namespace plyline {

bool is_nested_too_deeply(std::string_view json) {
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

nlohmann::json parse_json(std::string_view text) {
    return nlohmann::json::parse(is_nested_too_deeply(text) ? "" : text, nullptr, false);
}

nlohmann::json parse_json_or_throw(std::string_view text) {
    return nlohmann::json::parse(text);
}

}  // namespace plyline
