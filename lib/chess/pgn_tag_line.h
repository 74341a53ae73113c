// The syntax of a PGN tag, [Name "value"], and the ways in which real files break it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace plyline::chess {

struct TagOnLine {
    std::string_view name;
    std::string_view value;
    std::string_view rest;  // What follows on the line.
};

// Whether the text starts with a bracket, a name and a quote.
bool starts_with_tag(std::string_view text);

// The tag at the start of `line`. A value that has escapes is stored in `unescaped`.
std::optional<TagOnLine> parse_tag(std::string_view line, std::string& unescaped);

}  // namespace plyline::chess
