// Turns packed samples into the rows and labels of a sparse batch.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>

#include "data/sample.h"
#include "nnue/model/feature_index.h"
#include "nnue/relation_rows.h"

namespace plyline::nnue {

class SparseRowWriter {
public:
    explicit SparseRowWriter(const FeatureSet& features);

    // Writes a run of at most data::kRunSamples as the batch's samples from `first` on. A position with
    // more than kMostRelations goes to `leave_out` instead. Returns how many it wrote.
    size_t write(std::span<const data::Sample> run, const WritableSparseBatch& batch, size_t first,
                 const std::function<void(const data::Sample&)>& leave_out) const;

private:
    void write_pieces(std::span<const data::Sample> run, const WritableSparseBatch& batch,
                      size_t first) const;

    std::unique_ptr<const RelationRowWriter> relations_;  // Null for a set without any.
    bool includes_kings_;
    PieceVariant variant_;
    // By colour, whether it faces a queen, and its king's square.
    std::array<std::array<std::array<FeatureIndex, 64>, 2>, kPerspectives> indices_;
};

}  // namespace plyline::nnue
