#include "nnue/description/statements.h"

#include <algorithm>
#include <optional>

#include <fmt/ranges.h>

#include "core/collect.h"
#include "core/error.h"
#include "core/file_system.h"
#include "core/recipe_file.h"
#include "core/text.h"

namespace plyline::nnue {
namespace {

using Option = train::ShapeOptions::Option;

constexpr auto kPresets = std::to_array<Preset>({
#include <presets.inc>
});

const Preset* find_preset(std::string_view name) {
    const auto* const preset = std::ranges::find(kPresets, name, &Preset::name);
    return preset == kPresets.end() ? nullptr : preset;
}

// A path may have colons of its own.
std::optional<std::string> file_named_in(std::string_view net) {
    for (size_t end = 0; end != std::string_view::npos;) {
        end = net.find(':', end + 1);
        if (is_file(std::string(net.substr(0, end)))) {
            return std::string(net.substr(0, end));
        }
    }
    return std::nullopt;
}

void inherit(const Preset& preset, Statements::Lines& lines);

// Returns the preset that the section starts from, if any.
const Preset* take_section(const std::vector<RecipeLine>& recipe, Statements::Lines& inherited,
                           Statements::Lines& own) {
    constexpr size_t kMostLines = 200;
    const Preset* base = nullptr;
    std::vector<RecipeLine> seen;
    for (const RecipeLine& line : recipe) {
        if (line.section != kNetSection) {
            continue;
        }
        if (const auto earlier = std::ranges::find(seen, line.key, &RecipeLine::key); earlier != seen.end()) {
            throw UsageError("{}: {} was given before, in {}", line.where, quote(line.key),
                             earlier->where.substr(earlier->where.rfind("line")));
        }
        if (seen.size() == kMostLines) {
            throw UsageError("{}: a description may have {} lines", line.where, kMostLines);
        }
        seen.push_back(line);
        if (line.key != "net") {
            own.push_back({line.key, line.value, line.where});
            continue;
        }
        base = find_preset(to_lower(line.value));
        if (base == nullptr) {
            const std::vector<std::string> names = map_to_vector<std::string>(kPresets, &Preset::name);
            throw UsageError("{}: {} is no preset; net-describe lists them{}", line.where, quote(line.value),
                             suggest_nearest(line.value, names));
        }
        inherit(*base, inherited);
    }
    return base;
}

void inherit(const Preset& preset, Statements::Lines& lines) {
    Statements::Lines own;
    take_section(read_recipe_text(preset.text, std::string(preset.name)), lines, own);
    for (const Option& line : own) {
        lines.push_back({line.key, line.value});
    }
}

// A spelling must read back, from a recipe file too.
void check_spelling(const train::ShapeOptions& lines) {
    constexpr size_t kLongestValue = 2000;
    for (const Option& line : lines.given()) {
        if (line.value.size() > kLongestValue) {
            lines.refuse(line.key, fmt::format("is longer than {} letters", kLongestValue));
        }
        if (const std::string value = normal_form(line.value);
            value.find_first_of("=#\"") != std::string::npos) {
            lines.refuse(line.key,
                         fmt::format("has a stray {}", quote(value.substr(value.find_first_of("=#\""), 1))));
        }
    }
}

}  // namespace

std::span<const Preset> all_presets() {
    return kPresets;
}

bool is_own_description(std::string_view net) {
    return to_lower(trim(net.substr(0, net.find(':')))) == kDescribedName || file_named_in(net).has_value();
}

Statements::Statements(std::string_view net)
    : base(to_lower(trim(net.substr(0, net.find(':'))))), source(base) {
    std::string options(net);
    if (const Preset* preset = find_preset(base)) {
        inherit(*preset, inherited);
    } else if (base != kDescribedName) {
        source = file_named_in(net).value_or("");
        const Preset* start = take_section(read_recipe_file(source), inherited, own);
        if (start == nullptr && own.empty()) {
            throw UsageError("{}: it has no section [net], so it describes no net", source);
        }
        base = start ? start->name : kDescribedName;
        options = base + options.substr(source.size());
    }
    const train::ShapeOptions typed(options);
    own.insert(own.end(), typed.given().begin(), typed.given().end());
    check_spelling({source, own});
}

Statements::Lines Statements::merged() const {
    Lines lines;
    for (const Lines* layer : {&inherited, &own}) {
        for (const Option& line : *layer) {
            const auto earlier = std::ranges::find(lines, line.key, &Option::key);
            (earlier == lines.end() ? lines.emplace_back() : *earlier) = line;
        }
    }
    return lines;
}

std::string normal_form(std::string_view value) {
    const std::vector<std::string_view> pieces = split(value, '"');
    std::string text;
    for (size_t index = 0; index < pieces.size(); ++index) {
        if (index % 2 == 0) {
            text += to_lower(pieces[index]);
        } else if (index + 1 == pieces.size()) {
            text += '"';
        } else {
            text += fmt::format(" u8 {}", fmt::join(std::as_bytes(std::span(pieces[index])), " u8 "));
        }
    }
    return fmt::to_string(fmt::join(split_words(text), " "));
}

std::string description_text(std::string_view net) {
    const Statements statements(net);
    const Preset* preset = find_preset(statements.base);
    const bool is_unchanged = preset != nullptr && statements.own.empty();
    if (is_unchanged && preset->text.find("\nnet = ") == std::string_view::npos) {
        return std::string(preset->text);
    }
    std::string text(is_unchanged ? preset->text.substr(0, preset->text.find("[net]")) : "");
    text += "[net]\n";
    for (const Option& line : statements.merged()) {
        text += fmt::format("{} = {}\n", line.key, trim(line.value));
    }
    return text;
}

}  // namespace plyline::nnue
