// Settings compared by the ratings of their runs: what the reports of --runs are made from.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rating/run_list.h"
#include "rating/run_luck.h"
#include "rating/standings.h"

namespace plyline::rating {

// Of a setting against the best.
enum class Verdict { best, worse, within_luck, cannot_tell, no_result };

struct ComparedRun {
    ListedRun listed;
    std::optional<RunRating> result;  // None for a player without games, or one that is hidden.
    uint64_t games = 0;
};

struct ComparedSetting {
    std::string name;
    std::vector<ComparedRun> runs;
    Verdict verdict = Verdict::no_result;
    size_t rated_runs = 0;
    uint64_t games = 0;
    std::optional<RunSample> sample;
    std::optional<double> error;
    std::optional<double> validation_loss;  // The mean, if it is measured as that of the best is.
    std::optional<double> behind;
    std::optional<double> margin;
    std::optional<double> p_value;
};

struct Comparison {
    std::vector<ComparedSetting> settings;  // The best first.
    double confidence = 0;
    std::optional<RunLuck> luck;  // If it is known.
};

// The ranking has errors. Throws Error if no run has a result.
Comparison compare_settings(std::span<const ListedRun> runs, const Standings& standings, double confidence);

}  // namespace plyline::rating
