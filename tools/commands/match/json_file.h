// The JSON files in which fastchess and Cute Chess keep their settings.
#pragma once

#include <string>

#include "core/error.h"
#include "core/json_input.h"
#include "core/json_output.h"
#include "core/line_reader.h"

namespace plyline::match {

// Returns read(the file's JSON). Throws Error, which says that it is no `kind`, if that finds something
// missing.
template <typename Read>
auto read_json_file(const std::string& path, std::string_view kind, const Read& read) {
    constexpr size_t kLongestFile = size_t{16} << 20;
    std::string text;
    LineReader lines(path);
    while (const auto line = lines.next()) {
        text += *line;
        if (text.size() > kLongestFile) {
            throw Error("{}: it is too long for {}", path, kind);
        }
    }
    const nlohmann::json json = parse_json(text);
    if (json.is_discarded()) {
        throw Error("{}: it is not JSON, or is cut short", path);
    }
    try {
        return read(json);
    } catch (const nlohmann::json::exception& error) {
        throw Error("{}: it is not {}: {}", path, kind, error.what());
    }
}

// As it would be typed.
inline std::string typed_text(const nlohmann::json& value) {
    return value.is_string() ? value.get<std::string>() : json_text(value);
}

}  // namespace plyline::match
