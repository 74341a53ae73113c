// The position on a line of an EPD file.
#pragma once

#include <string_view>

#include "chess/position.h"

namespace plyline::chess {

// Four FEN fields, then FEN's two counters or "opcode operands;" items or both. Of the items only hmvc and
// fmvn, which are the counters, count. Throws Error.
Position parse_epd(std::string_view line);

}  // namespace plyline::chess
