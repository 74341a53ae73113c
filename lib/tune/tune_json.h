// A tune's state and paths as the JSON of its folder. match-tune(1) lists the keys.
#pragma once

#include <string>
#include <string_view>

#include "tune/tune_state.h"

namespace plyline::tune {

// Each is one line, with its ending. The state is also what --json prints.
std::string state_json(const TuneState& state);
std::string paths_json(const Paths& paths);

// These throw Error with the bare cause.
TuneState parse_state(std::string_view text);
Paths parse_paths(std::string_view text, size_t parameters);

}  // namespace plyline::tune
