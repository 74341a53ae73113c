// Which positions are left out of training, and the flags that say so.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/command.h"
#include "core/options.h"

namespace plyline::data {

// As constructed, nothing is dropped but entries with no score.
struct FilterSettings {
    int early_ply = -1;  // Drops plies up to this one.
    std::optional<int> max_score;
    double random_skipping = 0;  // Drops so many for each that it keeps.
    bool skips_checks = false;
    bool skips_captures = false;
    bool skips_special_moves = false;
    bool skips_by_wld = false;
    bool evens_piece_counts = false;

    // "random 3, check, WLD", or "none". It tells any two settings apart.
    std::string describe() const;

    // Only what needs no move or ply.
    FilterSettings without_games() const;

    bool operator==(const FilterSettings&) const = default;
};

// A stream's settings for each kind of format.
struct FilterRecipe {
    FilterSettings with_games;
    FilterSettings without_games;
};

// nnue-pytorch's, as they were when it trained Stockfish 15.1's net.
FilterRecipe stockfish_filters();

// bullet's for Stockfish's data. It filters bulletformat as that is written, and not in training.
FilterRecipe bullet_filters();

std::vector<Flag> filter_flags();

// The defaults, or nothing after --no-filters, as changed by the other flags.
FilterRecipe read_filter_flags(const Options& options, const FilterRecipe& defaults);

}  // namespace plyline::data
