#include "rating/run_luck.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "rating/studentized_range.h"

namespace plyline::rating {
namespace {

constexpr double kLeastUnit = 1e-9;

double deviation_beyond(double variance, double game_variance) {
    return std::sqrt(std::max(0.0, variance - game_variance));
}

}  // namespace

RunSample::RunSample(std::span<const RunRating> runs) : runs_(runs.size()) {
    const auto count = static_cast<double>(runs_);
    for (const RunRating& run : runs) {
        mean_ += run.rating / count;
        game_variance_ += run.game_deviation * run.game_deviation / count;
        bounded_runs_ += run.bound == Bound::none ? 0 : 1;
    }
    for (const RunRating& run : runs) {
        variance_ += (run.rating - mean_) * (run.rating - mean_) / std::max(1.0, count - 1);
    }
}

std::optional<double> RunSample::spread() const {
    return degrees_of_freedom() > 0 ? std::optional(deviation_beyond(variance_, game_variance_))
                                    : std::nullopt;
}

RunLuck::RunLuck(std::span<const RunSample> settings, double confidence)
    : settings_(settings.size()), confidence_(confidence) {
    for (const RunSample& setting : settings) {
        const auto degrees = static_cast<double>(setting.degrees_of_freedom());
        degrees_of_freedom_ += setting.degrees_of_freedom();
        variance_ += degrees * setting.variance_;
        game_variance_ += degrees * setting.game_variance_;
    }
    if (is_known()) {
        variance_ /= static_cast<double>(degrees_of_freedom_);
        game_variance_ /= static_cast<double>(degrees_of_freedom_);
    }
}

double RunLuck::spread() const {
    return deviation_beyond(variance_, game_variance_);
}

double RunLuck::game_deviation() const {
    return std::sqrt(game_variance_);
}

// The range of two values is Student's t times the root of 2.
double RunLuck::error(const RunSample& setting) const {
    return margin_among(2, setting, setting) / std::numbers::sqrt2;
}

double RunLuck::p_value(const RunSample& one, const RunSample& other) const {
    const double gap = std::abs(one.mean_ - other.mean_);
    const StudentizedRange of_runs = {settings_, degrees_of_freedom_};
    const StudentizedRange of_games = {settings_};
    return std::max(of_runs.chance_above(gap / pooled_unit(one, other)),
                    of_games.chance_above(gap / game_unit(one, other)));
}

bool RunLuck::is_beyond_luck(const RunSample& one, const RunSample& other) const {
    return p_value(one, other) < 1 - confidence_;
}

double RunLuck::margin(const RunSample& one, const RunSample& other) const {
    return margin_among(settings_, one, other);
}

double RunLuck::pooled_unit(const RunSample& one, const RunSample& other) const {
    const double sum =
        variance_ / static_cast<double>(one.runs_) + variance_ / static_cast<double>(other.runs_);
    return std::max(std::sqrt(sum / 2), kLeastUnit);
}

double RunLuck::game_unit(const RunSample& one, const RunSample& other) {
    const double sum = one.game_variance_ / static_cast<double>(one.runs_) +
                       other.game_variance_ / static_cast<double>(other.runs_);
    return std::max(std::sqrt(sum / 2), kLeastUnit);
}

double RunLuck::margin_among(size_t settings, const RunSample& one, const RunSample& other) const {
    const StudentizedRange of_runs = {settings, degrees_of_freedom_};
    const StudentizedRange of_games = {settings};
    return std::max(of_runs.quantile(confidence_) * pooled_unit(one, other),
                    of_games.quantile(confidence_) * game_unit(one, other));
}

}  // namespace plyline::rating
