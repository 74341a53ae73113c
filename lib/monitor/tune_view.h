// A tune of match-tune, as its folder shows it.
#pragma once

#include <string>
#include <string_view>

#include "tune/tune_state.h"

namespace plyline::monitor {

struct TuneView {
    std::string name;
    tune::TuneState state;
    tune::Paths paths;
    bool is_running = false;

    // tuning, finished or stopped.
    std::string_view phase() const;
    std::optional<double> seconds_left() const { return is_running ? state.seconds_left() : std::nullopt; }

    // "tuning, 120 of 25,000 iterations, 1,920 games, 3h10m left"
    std::string summary() const;
};

// How far a value is from the parameter's start, in units of its c_end, so that parameters compare.
double moved_in_c_end(const tune::Parameter& parameter, double value);

// With enough digits to show an integer's fraction.
std::string parameter_figure(double value);

}  // namespace plyline::monitor
