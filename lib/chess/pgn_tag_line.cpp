#include "chess/pgn_tag_line.h"

#include <array>

#include "core/text.h"

namespace plyline::chess {
namespace {

constexpr std::array<bool, 256> kIsTagNameLetter = [] {
    std::array<bool, 256> table{};
    for (size_t letter = 0; letter < table.size(); ++letter) {
        table[letter] = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                        (letter >= '0' && letter <= '9') || letter == '_' || letter == '-' || letter == '+';
    }
    return table;
}();

size_t skip_tag_blanks(std::string_view text, size_t at) {
    while (at < text.size() && (text[at] == ' ' || text[at] == '\t')) {
        ++at;
    }
    return at;
}

struct TagOpening {
    std::string_view name;
    std::string_view after_quote;
};

inline std::optional<TagOpening> parse_tag_opening(std::string_view text) {
    if (!text.starts_with('[')) {
        return std::nullopt;
    }
    const size_t start = skip_tag_blanks(text, 1);
    size_t end = start;
    while (end < text.size() && kIsTagNameLetter[static_cast<unsigned char>(text[end])]) {
        ++end;
    }
    const size_t opening = skip_tag_blanks(text, end);
    if (end == start || opening == text.size() || text[opening] != '"') {
        return std::nullopt;
    }
    return TagOpening{text.substr(start, end - start), text.substr(opening + 1)};
}

// A backslash before anything else, or before the closing quote, stands for itself.
std::string_view unescape_tag(std::string_view value, std::string& storage) {
    storage.clear();
    for (size_t at = 0; at < value.size(); ++at) {
        if (value[at] == '\\' && at + 1 < value.size() && (value[at + 1] == '"' || value[at + 1] == '\\')) {
            ++at;
        }
        storage += value[at];
    }
    return storage;
}

}  // namespace

bool starts_with_tag(std::string_view text) {
    return parse_tag_opening(text).has_value();
}

std::optional<TagOnLine> parse_tag(std::string_view line, std::string& unescaped) {
    const std::optional<TagOpening> opening = parse_tag_opening(line);
    if (!opening) {
        return std::nullopt;
    }
    // Writers leave quotes and brackets unescaped, so the value runs to the last quote and bracket, unless
    // another tag or a first move follows an earlier pair.
    const std::string_view text = opening->after_quote;
    size_t value_size = std::string_view::npos;
    size_t rest_start = 0;
    for (size_t at = text.find('"'); at != std::string_view::npos; at = text.find('"', at + 1)) {
        const size_t bracket = skip_tag_blanks(text, at + 1);
        if (bracket == text.size() || text[bracket] != ']') {
            continue;
        }
        value_size = at;
        rest_start = skip_tag_blanks(text, bracket + 1);
        const std::string_view rest = text.substr(rest_start);
        if (rest.empty() || starts_with_tag(rest) ||
            (!text.substr(0, at).ends_with('\\') && rest.starts_with("1."))) {
            break;
        }
    }
    if (value_size == std::string_view::npos) {
        return std::nullopt;
    }
    std::string_view value = text.substr(0, value_size);
    if (value.starts_with(' ') || value.ends_with(' ')) {
        value = trim(value);
    }
    if (value.find('\\') != std::string_view::npos) {
        value = unescape_tag(value, unescaped);
    }
    return TagOnLine{opening->name, value, text.substr(rest_start)};
}

}  // namespace plyline::chess
