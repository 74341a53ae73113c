#include "core/recipe_file.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/line_reader.h"
#include "core/text.h"

namespace plyline {
namespace {

// The curly pairs are what word processors make of the straight ones.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kQuotePairs = {
    {{"\"", "\""}, {"'", "'"}, {"\u201C", "\u201D"}, {"\u2018", "\u2019"}}};

// Taken as they stand, a shell's spellings would make a folder named ~ or $HOME.
std::string with_home_folder(std::string_view value, const auto& lines) {
    const char* home = std::getenv("HOME");
    if (value.starts_with("~/") && home != nullptr && *home != '\0') {
        return fmt::format("{}{}", home, value.substr(1));
    }
    if (value.starts_with('~') || value.starts_with('$')) {
        throw UsageError("{}: cannot expand {}; write it out, or put it in quotes to take it as it stands",
                         lines.where(), quote(value));
    }
    return std::string(value);
}

std::string_view before_comment(std::string_view text) {
    return trim(text.substr(0, std::min({text.find(" #"), text.find("\t#"), text.find("\u00A0#")})));
}

// Nothing unless the line is a heading: a word and perhaps a name, in brackets. A table's row is none.
std::optional<std::string> section_named_by(std::string_view line) {
    const std::string text = to_lower(before_comment(line));
    if (!text.starts_with('[') || text.find(']') != text.size() - 1) {
        return std::nullopt;
    }
    const std::vector<std::string_view> words =
        split_words(std::string_view(text).substr(1, text.size() - 2));
    if (words.empty() || words.front().front() < 'a') {
        return std::nullopt;
    }
    return fmt::format("{}", fmt::join(words, " "));
}

// A comment starts at a # after a blank, outside quotes.
std::string recipe_value(std::string_view text, const auto& lines) {
    const std::string_view value = trim(text);
    for (const auto& [open, close] : kQuotePairs) {
        if (!value.starts_with(open)) {
            continue;
        }
        const size_t end = value.find(close, open.size());
        const std::string_view rest =
            end == std::string_view::npos ? "" : trim(value.substr(end + close.size()));
        if (end == std::string_view::npos || (!rest.empty() && !rest.starts_with('#'))) {
            throw UsageError("{}: the quotes in {} do not enclose the value", lines.where(), quote(value));
        }
        return std::string(value.substr(open.size(), end - open.size()));
    }
    return with_home_folder(before_comment(text), lines);
}

}  // namespace

std::string dashed_name(std::string_view typed) {
    std::string name(typed.substr(std::min(typed.find_first_not_of('-'), typed.size())));
    std::ranges::replace(name, '_', '-');
    return name;
}

namespace {

// With LineReader's methods.
class TextLines {
public:
    TextLines(std::string_view text, std::string name) : lines_(split(text, '\n')), name_(std::move(name)) {}

    std::optional<std::string_view> next() {
        return taken_ < lines_.size() ? std::optional(lines_[taken_++]) : std::nullopt;
    }
    std::string where() const { return fmt::format("{}: line {}", name_, taken_); }

private:
    std::vector<std::string_view> lines_;
    std::string name_;
    size_t taken_ = 0;
};

template <typename Lines>
std::vector<RecipeLine> read_recipe(Lines lines) {
    std::vector<RecipeLine> recipe;
    std::string section;
    while (const std::optional<std::string_view> raw = lines.next()) {
        const std::string_view line = trim(*raw);
        if (line.empty() || line.starts_with('#')) {
            continue;
        }
        if (const std::optional<std::string> heading = section_named_by(line)) {
            section = heading->substr(0, heading->find(' '));
            if (section == kStageSection) {
                recipe.push_back({std::string(kStageHeading),
                                  std::string(trim(heading->substr(section.size()))), lines.where(),
                                  section});
            } else if (*heading != kNetSection) {
                throw UsageError("{}: unknown section {}; there are [net], [stage] and [stage NAME]",
                                 lines.where(), quote(line));
            }
            continue;
        }
        const bool describes_net = section == kNetSection;
        const size_t equals = (describes_net ? before_comment(line) : line).find('=');
        if (equals == std::string_view::npos && describes_net && !recipe.empty() &&
            recipe.back().section == section) {
            recipe.back().value += fmt::format(" {}", before_comment(line));
            continue;
        }
        if (equals == std::string_view::npos) {
            throw UsageError("{}: expected 'key = value' but found {}", lines.where(), quote(line));
        }
        const std::string_view value = line.substr(equals + 1);
        recipe.push_back({dashed_name(to_lower(trim(line.substr(0, equals)))),
                          describes_net ? std::string(before_comment(value)) : recipe_value(value, lines),
                          lines.where(), section});
    }
    return recipe;
}

}  // namespace

std::vector<RecipeLine> read_recipe_file(const std::string& path) {
    return read_recipe(LineReader(path));
}

std::vector<RecipeLine> read_recipe_text(std::string_view text, const std::string& name) {
    return read_recipe(TextLines(text, name));
}

}  // namespace plyline
