// Whether settings differ by more than the luck between training runs. Each setting was trained several
// times, and the ratings of its nets scatter by the runs' luck and by that of their games.
//
// It is Tukey's test with the scatter pooled over the settings. A few runs may happen to agree more closely
// than their games allow, so a difference must also pass the same test against the games' known error.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "rating/bounds.h"

namespace plyline::rating {

struct RunRating {
    double rating = 0;
    double game_deviation = 0;  // One standard deviation, from the games alone.
    Bound bound = Bound::none;
};

// The runs of one setting.
class RunSample {
public:
    // There is at least one.
    explicit RunSample(std::span<const RunRating> runs);

    double mean() const { return mean_; }
    bool has_bounds() const { return bounded_runs_ > 0; }

    // The standard deviation between its runs, less the games' share. None if its runs cannot show it.
    std::optional<double> spread() const;

private:
    friend class RunLuck;

    // Perfect records all get the same rating, however their nets differ.
    size_t degrees_of_freedom() const { return bounded_runs_ == runs_ ? 0 : runs_ - 1; }

    size_t runs_;
    size_t bounded_runs_ = 0;
    double mean_ = 0;
    double variance_ = 0;
    double game_variance_ = 0;  // The mean over its runs.
};

class RunLuck {
public:
    // `confidence` is a share, and holds for all the comparisons among `settings` together.
    RunLuck(std::span<const RunSample> settings, double confidence);

    // Not if no setting has two runs. Nothing below may then be asked.
    bool is_known() const { return degrees_of_freedom_ > 0; }

    // Standard deviations of one run's rating, over all settings.
    double spread() const;
    double game_deviation() const;

    // Half the width of the interval around its mean.
    double error(const RunSample& setting) const;

    // The chance that, among equal settings, any two would seem as far apart as these.
    double p_value(const RunSample& one, const RunSample& other) const;
    bool is_beyond_luck(const RunSample& one, const RunSample& other) const;

    // The largest difference between these two that is not.
    double margin(const RunSample& one, const RunSample& other) const;

private:
    // Of the difference between two means, over the root of 2, as the studentized range has it.
    double pooled_unit(const RunSample& one, const RunSample& other) const;
    static double game_unit(const RunSample& one, const RunSample& other);

    double margin_among(size_t settings, const RunSample& one, const RunSample& other) const;

    size_t settings_;
    double confidence_;
    size_t degrees_of_freedom_ = 0;
    double variance_ = 0;
    double game_variance_ = 0;
};

}  // namespace plyline::rating
