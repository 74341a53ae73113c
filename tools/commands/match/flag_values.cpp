#include "commands/match/flag_values.h"

#include <algorithm>
#include <cctype>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/numbers.h"
#include "core/ranged_number.h"
#include "core/recipe_file.h"
#include "core/text.h"

namespace plyline::match {

uint64_t FlagValue::count(uint64_t least, uint64_t most) const {
    const std::optional<uint64_t> value = parse_in_range(text, least, most);
    if (!value) {
        refuse(fmt::format("an integer from {} to {}", least, format_count(most)));
    }
    return *value;
}

std::optional<uint64_t> FlagValue::limit(uint64_t most) const {
    const uint64_t value = count(0, most);
    return value > 0 ? std::optional(value) : std::nullopt;
}

double FlagValue::real(double least, double most) const {
    const std::optional<double> value = parse_in_range(text, least, most);
    if (!value) {
        refuse(fmt::format("a number from {} to {}", least, most));
    }
    return *value;
}

bool FlagValue::boolean() const {
    const std::optional<bool> value = parse_boolean(text);
    if (!value) {
        refuse("true or false");
    }
    return *value;
}

size_t FlagValue::choice(const std::vector<std::string>& choices) const {
    const auto found = std::ranges::find(choices, to_lower(text));
    if (found == choices.end()) {
        refuse(fmt::format("{}", fmt::join(choices, " or ")));
    }
    return found - choices.begin();
}

void FlagValue::refuse(std::string_view expected) const {
    throw UsageError("{}{}{}: {} is not {}", flag, key.empty() ? "" : " ", key, quote(text), expected);
}

void FlagValue::refuse_key(const std::vector<std::string>& known) const {
    const std::string suggestion = suggest_nearest(key, known);
    throw UsageError("{} has no key {}{}", flag, quote(key),
                     suggestion.empty() ? fmt::format("; it takes {}", fmt::join(known, ", ")) : suggestion);
}

void GivenFlag::expect_no_value() const {
    if (!words.empty()) {
        throw UsageError("{} takes no value, but {} follows it", name, quote(words.front()));
    }
}

FlagValue GivenFlag::only_value() const {
    if (words.size() != 1) {
        throw UsageError("{} takes one value, not {}", name, words.size());
    }
    return {name, "", words.front()};
}

std::vector<FlagValue> GivenFlag::pairs(const std::vector<std::string>& switches) const {
    std::vector<FlagValue> values;
    for (const std::string& word : words) {
        const size_t equals = word.find('=');
        if (std::ranges::count(switches, word) > 0) {
            values.push_back({name, word, "true"});
            continue;
        }
        if (equals == std::string::npos) {
            throw UsageError("{} takes key=value, not {}; quote a key or value that has spaces", name,
                             quote(word));
        }
        values.push_back({name, word.substr(0, equals), word.substr(equals + 1)});
    }
    return values;
}

std::vector<GivenFlag> group_by_flag(const std::vector<std::string>& arguments) {
    std::vector<GivenFlag> flags;
    for (const std::string& argument : arguments) {
        if (argument.size() > 1 && argument[0] == '-' &&
            std::isdigit(static_cast<unsigned char>(argument[1])) == 0) {
            const size_t equals = argument.find('=');
            flags.push_back({"-" + dashed_name(argument.substr(0, equals))});
            if (equals != std::string::npos) {
                flags.back().words.push_back(argument.substr(equals + 1));
            }
        } else if (flags.empty()) {
            throw UsageError("{} follows no flag; see --help", quote(argument));
        } else {
            flags.back().words.push_back(argument);
        }
    }
    return flags;
}

}  // namespace plyline::match
