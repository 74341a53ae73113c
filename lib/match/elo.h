// The Elo difference that a match shows, and how sure it is.
#pragma once

#include <cstdint>
#include <numbers>
#include <optional>
#include <span>
#include <vector>

namespace plyline::match {

// How often each outcome came, worst first: three counts for single games, five for pairs.
using OutcomeCounts = std::span<const uint64_t>;

// Normalised Elo for a score that is one game's standard deviation above a half.
inline constexpr double kNormalisedEloScale = 800 / std::numbers::ln10;

// The chances of evenly spaced scores from 0 to 1.
struct ScoreDistribution {
    std::vector<double> shares;

    double score(size_t outcome) const {
        return static_cast<double>(outcome) / static_cast<double>(shares.size() - 1);
    }
    double games_per_outcome() const { return static_cast<double>(shares.size() - 1) / 2; }
    double mean() const;
    double variance() const;
};

// Whatever the counts leave undefined is absent, never NaN or infinite. Errors are 95% half-widths.
struct EloEstimate {
    std::optional<double> score;
    std::optional<double> elo;
    std::optional<double> elo_error;
    std::optional<double> normalised_elo;
    std::optional<double> normalised_elo_error;
    std::optional<double> superiority;  // The chance of being the stronger.
};

EloEstimate estimate_elo(OutcomeCounts counts);

// The same with every figure present, as NaN or infinity if need be, which is how other programs print them.
EloEstimate estimate_elo_unguarded(OutcomeCounts counts);

}  // namespace plyline::match
