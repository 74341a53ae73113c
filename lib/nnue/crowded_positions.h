// Positions with more threats and pawn pairs than a batch has room for, as only composed ones have.
#pragma once

#include <cstdint>
#include <vector>

#include "core/log.h"
#include "data/sample.h"
#include "nnue/model/feature_set.h"
#include "nnue/sparse_rows.h"

namespace plyline::nnue {

// Counts those that a stream leaves out. It names the first at once, and gives the total at its end.
class CrowdedPositions {
public:
    explicit CrowdedPositions(Log& log) : log_(log) {}
    CrowdedPositions(const CrowdedPositions&) = delete;
    CrowdedPositions& operator=(const CrowdedPositions&) = delete;
    ~CrowdedPositions();

    // Throws Error if there seem to be no others, since no batch would ever be filled.
    void add(const data::Sample& sample);
    void note_written(size_t count) { in_a_row_ = count > 0 ? 0 : in_a_row_; }

private:
    Log& log_;
    uint64_t total_ = 0;
    uint64_t in_a_row_ = 0;
};

// Writes the others to the front of a batch, and counts them.
size_t write_uncrowded(const SparseRowWriter& rows, std::span<const data::Sample> samples,
                       const WritableSparseBatch& batch);

// Throws Error if it would leave none.
std::vector<data::Sample> without_crowded(std::vector<data::Sample> samples, const FeatureSet& features);

}  // namespace plyline::nnue
