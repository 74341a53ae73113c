#include "chess/position_reader.h"

#include "chess/epd.h"
#include "core/error.h"
#include "core/text.h"

namespace plyline::chess {

std::optional<Position> PositionReader::next() {
    while (const std::optional<std::string_view> raw = lines_.next()) {
        const std::string_view line = trim(*raw);
        if (line.empty() || line.starts_with('#')) {
            continue;
        }
        try {
            return parse_epd(line);
        } catch (const Error& cause) {
            throw Error("{}: {}", lines_.where(), cause.what());
        }
    }
    return std::nullopt;
}

}  // namespace plyline::chess
