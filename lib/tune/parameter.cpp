#include "tune/parameter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/error.h"
#include "core/line_reader.h"
#include "core/numbers.h"
#include "core/text.h"
#include "core/utf8.h"

namespace plyline::tune {
namespace {

using Fields = std::vector<std::string_view>;

// Up to here a double holds every integer.
constexpr double kLargestMagnitude = 1e15;
constexpr std::string_view kLineForm = "name, int|float, value, min, max, c_end, r_end";
constexpr std::array<std::string_view, 5> kNumberNames = {"value", "min", "max", "c_end", "r_end"};

std::string_view without_comment(std::string_view line) {
    for (size_t at = 0; at < line.size(); ++at) {
        const bool starts_word = at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t';
        if (starts_word && (line[at] == '#' || line.substr(at).starts_with("//"))) {
            return line.substr(0, at);
        }
    }
    return line;
}

// Tabs come last, since people also line up commas with them. Spreadsheets leave empty cells at the end.
Fields fields_of(std::string_view line) {
    char separator = '\t';
    for (const char candidate : {',', ';'}) {
        separator = line.find(candidate) == std::string_view::npos ? separator : candidate;
    }
    Fields fields = split(line, separator);
    for (std::string_view& field : fields) {
        field = trim(field);
        if (field.size() >= 2 && field.starts_with('"') && field.ends_with('"')) {
            field = trim(field.substr(1, field.size() - 2));
        }
    }
    while (!fields.empty() && fields.back().empty()) {
        fields.pop_back();
    }
    return fields;
}

// Such as the columns' names, or the banner that an engine prints before its parameters.
bool is_title(const Fields& fields) {
    const auto is_number = [](std::string_view text) { return parse_real(text).has_value(); };
    return std::none_of(fields.begin() + 1, fields.end(), is_number) &&
           std::ranges::count_if(split_words(fields.front()), is_number) < std::ssize(kNumberNames);
}

// Whether it names any column.
bool check_heading(const Fields& fields) {
    std::vector<ptrdiff_t> columns;
    for (const std::string_view field : fields) {
        if (const auto* found = std::ranges::find(kNumberNames, to_lower(field));
            found != kNumberNames.end()) {
            columns.push_back(found - kNumberNames.begin());
        }
    }
    if (!std::ranges::is_sorted(columns)) {
        throw Error("the columns must stand in the order {}", kLineForm);
    }
    return !columns.empty();
}

Parameter parse_parameter(const Fields& fields) {
    const std::string type = fields.size() > 1 ? to_lower(fields[1]) : "";
    const bool has_type = type == "int" || type == "float";
    if (!has_type && fields.size() == kNumberNames.size() + 2) {
        throw Error("the type is {}, not int or float", quote(fields[1]));
    }
    if (fields.size() != kNumberNames.size() + (has_type ? 2 : 1)) {
        throw Error("it has {}, and is not of the form {}", format_count(fields.size(), "field"), kLineForm);
    }
    std::array<double, kNumberNames.size()> numbers{};
    for (size_t place = 0; place < numbers.size(); ++place) {
        const std::string_view field = fields[fields.size() - numbers.size() + place];
        const std::optional<double> number = parse_real(field);
        if (!number) {
            throw Error("its {} is {}, not a number such as 0.002", kNumberNames[place], quote(field));
        }
        numbers[place] = *number;
    }
    const auto [start, min, max, c_end, r_end] = numbers;
    Parameter parameter = {std::string(fields[0]), type != "float", start, min, max, c_end, r_end};
    if (const std::optional<std::string> objection = parameter.objection()) {
        throw Error("{}: {}", quote(parameter.name), *objection);
    }
    return parameter;
}

}  // namespace

std::optional<std::string> Parameter::objection() const {
    if (name.empty() || displayable(name) != name || name.find_first_of("=,;\"") != std::string::npos) {
        return "a name must be UTF-8 text without control characters or any of = , ; \"";
    }
    if (std::max({std::abs(min), std::abs(max), c_end, r_end}) > kLargestMagnitude) {
        return fmt::format("no number may be beyond {}", kLargestMagnitude);
    }
    if (start < min || start > max) {
        return fmt::format("its value {} is not between its min {} and its max {}", start, min, max);
    }
    if (rounded(min) != min || rounded(max) != max) {
        return "its min and max must be integers, unless its type is float";
    }
    // Engines that divide a narrow range into integer steps print a c_end of 0, and OpenBench takes it.
    if (c_end < 0 || (c_end == 0 && !is_integer) || r_end <= 0) {
        return "its c_end and r_end must be above 0";
    }
    return std::nullopt;
}

double Parameter::rounded(double value) const {
    return is_integer ? std::nearbyint(value) : value;
}

std::string Parameter::text_of(double value) const {
    return is_integer ? std::to_string(std::llrint(value)) : fmt::to_string(value);
}

std::vector<Parameter> read_parameters(const std::string& path, Log& log) {
    std::vector<Parameter> parameters;
    std::set<std::string> names;
    LineReader lines(path);
    while (const std::optional<std::string_view> line = lines.next()) {
        const Fields fields = fields_of(without_comment(*line));
        // Lines that are pasted from a chat come between fences.
        if (fields.empty() || fields.front().starts_with("```")) {
            continue;
        }
        try {
            if (!parameters.empty() || !is_title(fields)) {
                parameters.push_back(parse_parameter(fields));
                if (!names.insert(to_lower(parameters.back().name)).second) {
                    throw Error("{} is listed twice", quote(parameters.back().name));
                }
            } else if (!check_heading(fields)) {
                log.info("{}: ignored as a title: {}", lines.where(), quote(*line));
            }
        } catch (const Error& error) {
            throw Error("{}: {}", lines.where(), error.what());
        }
    }
    if (parameters.empty()) {
        throw Error("{}: it has no line of the form {}", lines.name(), kLineForm);
    }
    return parameters;
}

std::string parameter_lines(std::span<const Parameter> parameters) {
    std::string lines;
    for (const Parameter& parameter : parameters) {
        lines += fmt::format("{}, {}, {}, {}, {}, {}, {}\n", parameter.name,
                             parameter.is_integer ? "int" : "float", parameter.start, parameter.min,
                             parameter.max, parameter.c_end, parameter.r_end);
    }
    return lines;
}

}  // namespace plyline::tune
