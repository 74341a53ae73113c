// Draws the samples to validate on, from all over some data and spread as its filters spread the training.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "data/data_set.h"

namespace plyline::data {

struct DrawSettings {
    double validation_share = 1;  // Only the games that this holds out are drawn from.
    size_t samples = 0;           // The most.
    size_t threads = 1;           // Changes only the speed.
};

// Different positions, in random order and the same every time. Of large data it reads only some blocks.
std::vector<Sample> draw_validation_samples(const DataSet& data, const FiltersByDetail& filters,
                                            const DrawSettings& settings);

// Takes some samples, and says whether it wants more.
using SampleVisitor = std::function<bool(std::span<const Sample>)>;

// For more samples than memory holds: all that an unlimited draw would take, a block at a time and from all
// over the data, the same every time. A position that the data repeats is repeated.
void scan_validation_samples(const DataSet& data, const FiltersByDetail& filters, size_t threads,
                             const SampleVisitor& visit);

}  // namespace plyline::data
