// A tune's values and progress as text.
#pragma once

#include <span>
#include <string>

#include "tune/tune_state.h"

namespace plyline::tune {

// "option.A=12 'option.King Safety=98'": words for match-run, each quoted if a shell needs that.
std::string option_words(std::span<const Parameter> parameters, std::span<const double> values);

// Those words on a line, an empty line, and OpenBench's "name, value" for each parameter.
std::string result_text(const TuneState& state);

// "120 of 25,000 iterations, 1,920 games", the forfeits if there were any, and the time left if it is
// running.
std::string progress_text(const TuneState& state, bool is_running = false);

}  // namespace plyline::tune
