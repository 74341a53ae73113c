#include "core/options.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/numbers.h"
#include "core/ranged_number.h"
#include "core/text.h"

namespace plyline {
namespace {

// `kind` describes a number of any size.
template <typename Number>
std::optional<Number> number_in_range(const Options& options, const std::string& name, Number least,
                                      Number most, const std::string& kind) {
    using Limits = std::numeric_limits<Number>;
    const std::optional<std::string> text = options.text(name);
    const std::optional<Number> value = parse_in_range(text.value_or(""), least, most);
    if (value || !text) {
        return value;
    }
    if (!parse_in_range(*text, Limits::lowest(), Limits::max())) {
        options.refuse(name, kind);
    }
    options.refuse(name, most == Limits::max() ? fmt::format("at least {}", least)
                                               : fmt::format("between {} and {}", least, most));
}

}  // namespace

void Options::add(const std::string& name, std::string value, std::string origin) {
    given_[name].push_back({std::move(value), std::move(origin)});
}

void Options::set_default(const std::string& name, std::string value) {
    defaults_[name] = std::move(value);
}

std::optional<std::string> Options::text(const std::string& name) const {
    if (const auto values = given_.find(name); values != given_.end()) {
        return values->second.back().text;
    }
    if (const auto value = defaults_.find(name); value != defaults_.end()) {
        return value->second;
    }
    return std::nullopt;
}

std::string Options::required_text(const std::string& name) const {
    const std::string value = text(name).value_or("");
    if (value.empty()) {
        throw UsageError("--{} is required; see --help", name);
    }
    return value;
}

std::vector<std::string> Options::all_texts(const std::string& name) const {
    std::vector<std::string> texts;
    if (const auto values = given_.find(name); values != given_.end()) {
        for (const Value& value : values->second) {
            texts.push_back(value.text);
        }
    }
    return texts;
}

std::optional<std::string> Options::choice(const std::string& name,
                                           const std::vector<std::string>& choices) const {
    const std::optional<std::string> value = text(name);
    if (!value) {
        return std::nullopt;
    }
    const auto chosen = std::ranges::find(choices, to_lower(*value), to_lower);
    if (chosen == choices.end()) {
        refuse(name, fmt::format("one of {}", fmt::join(choices, ", ")));
    }
    return *chosen;
}

template <typename Parser>
auto Options::parsed(const std::string& name, Parser parse, const std::string& expected) const {
    const std::optional<std::string> value = text(name);
    const auto result = parse(trim(value.value_or("")));
    if (value && !result) {
        refuse(name, expected);
    }
    return result;
}

std::optional<bool> Options::boolean(const std::string& name) const {
    return parsed(name, parse_boolean, "true or false");
}

std::optional<uint64_t> Options::count(const std::string& name, uint64_t least, uint64_t most) const {
    return number_in_range(*this, name, least, most, "a count, such as 16384, 100_000, 1e8 or 100M");
}

std::optional<int64_t> Options::integer(const std::string& name, int64_t least, int64_t most) const {
    return number_in_range(*this, name, least, most, "an integer");
}

std::optional<double> Options::real(const std::string& name, double least, double most) const {
    return number_in_range(*this, name, least, most, "a number, such as 0.5 or 8.75e-4");
}

std::optional<uint64_t> Options::bytes(const std::string& name) const {
    return parsed(name, parse_bytes, "a size, such as 512M or 2G");
}

std::optional<double> Options::seconds(const std::string& name) const {
    return parsed(name, parse_duration, "a time, such as 90s, 30m or 1h30m");
}

void Options::refuse(const std::string& name, const std::string& expected) const {
    const std::string origin = given(name) ? given_.at(name).back().origin : "";
    throw UsageError("{}{}: {} is not {}", origin.empty() ? "--" : origin + ": ", name,
                     quote(text(name).value_or("")), expected);
}

}  // namespace plyline
