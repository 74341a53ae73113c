// A file of positions, one FEN or EPD record a line.
#pragma once

#include <optional>
#include <string>

#include "chess/position.h"
#include "core/line_reader.h"

namespace plyline::chess {

class PositionReader {
public:
    // "-" is standard input.
    explicit PositionReader(const std::string& path) : lines_(path) {}

    // Passes over blank lines and those that start with #, and waits for no more than it returns.
    // Throws Error, naming the line.
    std::optional<Position> next();

    const std::string& name() const { return lines_.name(); }

private:
    LineReader lines_;
};

}  // namespace plyline::chess
