// The position on a line of an EPD file.
#pragma once

#include <string_view>
#include <vector>

#include "chess/position.h"

namespace plyline::chess {

struct EpdOperation {
    std::string_view opcode;
    std::string_view operands;  // As they are written, quotes and all.
};

// Those of a line, after its position. Throws nothing.
std::vector<EpdOperation> epd_operations(std::string_view line);

// Four FEN fields, then FEN's two counters or "opcode operands;" items or both. Of the items only hmvc and
// fmvn, which are the counters, count. Throws Error.
Position parse_epd(std::string_view text);

}  // namespace plyline::chess
