// Applies filter settings to samples. A decision depends only on the sample and its key.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "data/filter_settings.h"
#include "data/sample.h"

namespace plyline::data {

// Indexed by the number of pieces, kings included.
using ByPieceCount = std::array<double, 33>;

// nnue-pytorch's model of how likely a game's result is, given a score and a ply.
double result_probability(int score, int ply, int result);

// The share of each count to keep, so as to approach nnue-pytorch's target from these frequencies.
ByPieceCount piece_count_rates(const ByPieceCount& frequencies);

class PositionFilter {
public:
    // Without rates, the piece-count filter keeps everything.
    explicit PositionFilter(const FilterSettings& settings);
    void set_piece_count_rates(const ByPieceCount& rates);

    const FilterSettings& settings() const { return settings_; }
    double piece_count_rate(size_t pieces) const { return rates_[pieces]; }

    // That apply() keeps the sample, leaving the piece-count filter aside.
    double chance(const Sample& sample) const;

    // Moves those that it keeps to the front of a run, and returns them. `first` numbers the run's first
    // sample among all that share the key.
    std::span<Sample> apply(std::span<Sample> run, uint64_t key, uint64_t first) const;

private:
    bool passes_fixed_tests(const Sample& sample) const;

    FilterSettings settings_;
    uint8_t unwanted_flags_;
    int max_score_;
    ByPieceCount rates_;
    // Out of 2^32: the chance of passing both the random and the piece-count filter.
    std::array<uint64_t, 33> thresholds_;
};

}  // namespace plyline::data
