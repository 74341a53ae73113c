// Reads a ranking as ordo-rank --json prints it, such as an experiment's ordo.json.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plyline::monitor {

struct RankedPlayer {
    std::string name;
    std::string bound;  // ">" or "<" if the rating is only a bound, after all wins or all losses.
    double rating = 0;
    std::optional<double> error;
    uint64_t games = 0;
    std::optional<double> percent;

    // Of a net named RUN/nn-epochE.EXTENSION.
    std::string run;
    std::optional<double> epoch;
};

// `name` is for messages.
std::vector<RankedPlayer> parse_ranking(std::string_view json, std::string_view name);

// "+12.5", or ">+400.0" for a bound.
std::string rating_text(const RankedPlayer& player);

}  // namespace plyline::monitor
