// Reads a ranking in Ordo's text layout, such as an experiment's ordo.out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plyline::monitor {

inline constexpr std::string_view kBaselineName = "master";

struct RankedPlayer {
    std::string name;
    std::string bound;  // ">" or "<" if the rating is only a bound, after all wins or all losses.
    double rating = 0;
    std::optional<double> error;
    std::optional<uint64_t> games;
    std::optional<double> percent;

    // Of a net named RUN/nn-epochE.EXTENSION.
    std::string run;
    std::optional<double> epoch;
};

// In the file's order. Throws Error for a row that is damaged, unless it is the last, which may be
// unfinished.
std::vector<RankedPlayer> read_ranking(const std::string& path);

// "+12.5", or ">+400.0" for a bound.
std::string rating_text(const RankedPlayer& player);

}  // namespace plyline::monitor
