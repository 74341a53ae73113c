#include "core/recipe_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"
#include "core/line_reader.h"
#include "core/text.h"

namespace plyline {
namespace {

// The curly pairs are what word processors make of the straight ones.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kQuotePairs = {
    {{"\"", "\""}, {"'", "'"}, {"\u201C", "\u201D"}, {"\u2018", "\u2019"}}};

// A comment starts at a # after a blank, outside quotes.
std::string_view recipe_value(std::string_view text, const LineReader& lines) {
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
        return value.substr(open.size(), end - open.size());
    }
    return trim(text.substr(0, std::min({text.find(" #"), text.find("\t#"), text.find("\u00A0#")})));
}

}  // namespace

std::string dashed_name(std::string_view typed) {
    std::string name(typed.substr(std::min(typed.find_first_not_of('-'), typed.size())));
    std::ranges::replace(name, '_', '-');
    return name;
}

std::vector<RecipeLine> read_recipe_file(const std::string& path) {
    LineReader lines(path);
    std::vector<RecipeLine> recipe;
    while (const std::optional<std::string_view> raw = lines.next()) {
        const std::string_view line = trim(*raw);
        if (line.empty() || line.starts_with('#')) {
            continue;
        }
        const size_t equals = line.find('=');
        if (equals == std::string_view::npos) {
            throw UsageError("{}: expected 'key = value' but found {}", lines.where(), quote(line));
        }
        recipe.push_back({dashed_name(to_lower(trim(line.substr(0, equals)))),
                          std::string(recipe_value(line.substr(equals + 1), lines)), lines.where()});
    }
    return recipe;
}

}  // namespace plyline
