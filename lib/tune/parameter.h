// A UCI option to tune, and the line in which OpenBench describes one.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/log.h"

namespace plyline::tune {

struct Parameter {
    std::string name;
    bool is_integer = true;
    double start = 0;
    double min = 0;
    double max = 0;
    double c_end = 0;  // How far each side's value is from the present one, at the last iteration.
    double r_end = 0;  // The share of that by which one win moves the value, at the last iteration.

    bool operator==(const Parameter&) const = default;

    // Why it cannot be tuned.
    std::optional<std::string> objection() const;

    // An integer goes to the nearest, and a half to the even one, as in OpenBench's results.
    double rounded(double value) const;
    std::string text_of(double value) const;
};

// Lines of "name, int|float, value, min, max, c_end, r_end", or fishtest's, which have no type. "-" is
// standard input. Throws Error with the line and the cause, or if there is none.
std::vector<Parameter> read_parameters(const std::string& path, Log& log);

std::string parameter_lines(std::span<const Parameter> parameters);

}  // namespace plyline::tune
