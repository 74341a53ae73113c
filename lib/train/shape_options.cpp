#include "train/shape_options.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/numbers.h"
#include "core/ranged_number.h"
#include "core/recipe_file.h"
#include "core/text.h"

namespace plyline::train {

ShapeOptions::ShapeOptions(std::string_view typed) {
    const size_t colon = typed.find(':');
    net_ = to_lower(trim(typed.substr(0, colon)));
    if (colon == std::string_view::npos) {
        return;
    }
    for (const std::string_view piece : split(typed.substr(colon + 1), ',')) {
        const size_t equals = piece.find('=');
        if (equals != std::string_view::npos) {
            given_.push_back({dashed_name(to_lower(trim(piece.substr(0, equals)))),
                              std::string(piece.substr(equals + 1))});
        } else if (given_.empty()) {
            throw UsageError("net {}: expected 'option=value' but found {}", net_, quote(piece));
        } else {
            given_.back().value += fmt::format(",{}", piece);
        }
    }
}

std::optional<std::string> ShapeOptions::text(std::string_view key) {
    if (std::ranges::find(read_keys_, key) == read_keys_.end()) {
        read_keys_.emplace_back(key);
    }
    std::optional<std::string> last;
    for (const Option& option : given_) {
        if (option.key == key) {
            last = to_lower(trim(option.value));
        }
    }
    return last;
}

std::optional<std::vector<std::string>> ShapeOptions::list(std::string_view key) {
    constexpr std::string_view kPunctuation = ",/;{}[]()";
    std::optional<std::string> value = text(key);
    if (!value) {
        return std::nullopt;
    }
    std::ranges::replace_if(
        *value, [&](char letter) { return kPunctuation.find(letter) != std::string_view::npos; }, ' ');
    const std::vector<std::string_view> words = split_words(*value);
    return std::vector<std::string>(words.begin(), words.end());
}

std::optional<size_t> ShapeOptions::number(std::string_view key, size_t least, size_t most) {
    const std::optional<std::string> typed = text(key);
    if (!typed) {
        return std::nullopt;
    }
    const std::optional<uint64_t> value = parse_in_range<uint64_t>(*typed, least, most);
    if (!value) {
        refuse_value(key, *typed, fmt::format("between {} and {}", least, most));
    }
    return value;
}

void ShapeOptions::spell(std::string_view key, std::string_view value) {
    spelt_ += fmt::format("{}{}={}", spelt_.empty() ? ':' : ',', key, value);
}

bool ShapeOptions::boolean(std::string_view key, bool otherwise) {
    const std::optional<std::string> typed = text(key);
    const std::optional<bool> value = typed ? parse_boolean(*typed) : otherwise;
    if (!value) {
        refuse_value(key, typed.value_or(""), "0 or 1");
    }
    if (*value != otherwise) {
        spell(key, *value ? "1" : "0");
    }
    return *value;
}

size_t ShapeOptions::count(std::string_view key, size_t otherwise, size_t most) {
    const size_t value = number(key, 1, most).value_or(otherwise);
    if (value != otherwise) {
        spell(key, std::to_string(value));
    }
    return value;
}

double ShapeOptions::positive_real(std::string_view key, double otherwise) {
    const std::optional<std::string> typed = text(key);
    const double value = typed ? parse_real(*typed).value_or(0) : otherwise;
    if (value <= 0) {
        refuse_value(key, typed.value_or(""), "a positive number");
    }
    if (value != otherwise) {
        spell(key, fmt::format("{}", value));
    }
    return value;
}

size_t ShapeOptions::choice(std::string_view key, const std::vector<std::string>& choices) {
    const std::string typed = text(key).value_or(choices.front());
    const auto chosen = std::ranges::find(choices, typed);
    if (chosen == choices.end()) {
        refuse_value(key, typed, fmt::format("one of {}", fmt::join(choices, ", ")));
    }
    if (chosen != choices.begin()) {
        spell(key, typed);
    }
    return static_cast<size_t>(chosen - choices.begin());
}

void ShapeOptions::refuse(std::string_view key, std::string_view problem) const {
    const auto option = std::ranges::find(given_.rbegin(), given_.rend(), key, &Option::key);
    const bool has_line = option != given_.rend() && !option->where.empty();
    throw UsageError("{}: {} {}", has_line ? option->where : "net " + net_, key, problem);
}

void ShapeOptions::refuse_value(std::string_view key, std::string_view value,
                                std::string_view expected) const {
    refuse(key, fmt::format("must be {}, not {}", expected, quote(value)));
}

void ShapeOptions::refuse_unread() const {
    for (const Option& option : given_) {
        if (std::ranges::find(read_keys_, option.key) == read_keys_.end()) {
            const std::string known =
                read_keys_.empty() ? "none" : fmt::format("only {}", fmt::join(read_keys_, ", "));
            throw UsageError("net {}: unknown shape option {}; it has {}{}", net_, quote(option.key), known,
                             suggest_nearest(option.key, read_keys_));
        }
    }
}

}  // namespace plyline::train
