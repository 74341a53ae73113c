// The host's work on a batch: checks it, and copies it into pinned memory as the kernels want it.
#pragma once

#include <span>
#include <vector>

#include "core/thread_pool.h"
#include "nnue/gpu/inputs.h"
#include "nnue/gpu/layout.h"
#include "nnue/learner/learner_settings.h"
#include "nnue/sparse_batch.h"

namespace plyline::nnue::on_gpu {

struct PackedBatch {
    uint32_t positions = 0;
    uint32_t active_rows = 0;
    uint32_t zero_row = 0;
    size_t bytes = 0;
    double total_weight = 0;

    // For a copy of the bytes that begins at `start`.
    Inputs inputs(const std::byte* start) const;
};

class BatchPacker {
public:
    // Both must outlive it.
    BatchPacker(const LearnerSettings& settings, const Layout& layout);

    // The room that any batch of so many positions may need.
    size_t most_rows(size_t positions) const;
    size_t most_bytes(size_t positions) const;

    // Throws Error for a batch that the encoding does not allow.
    PackedBatch pack(const stream::Batch& batch, const BatchLambda& lambda, std::span<std::byte> target);

private:
    // The threads take some positions at a time.
    struct Task {
        uint32_t first_row = 0;
        uint32_t active_rows = 0;
        double weight = 0;
    };

    size_t piece_count(size_t position) const {
        return features_.active_count(features_.pieces_in(materials_[position]));
    }
    void count_stacks(const SparseBatch& batch);
    size_t plan_tasks(const SparseBatch& batch);
    void run_task(const SparseBatch& batch, const LabelReader& read_label, size_t number, std::byte* target);
    RowList write_list(const SparseBatch& batch, size_t view, uint32_t first, uint32_t* rows) const;

    const LearnerSettings& settings_;
    const FeatureSet& features_;
    const Layout& layout_;
    std::vector<float> score_weights_;
    // Another process can write to a batch, so what decides where we write is read only once.
    std::vector<Material> materials_;
    std::vector<uint8_t> relation_counts_;  // By view.
    std::vector<uint32_t> places_;          // By position of the batch.
    std::vector<Task> tasks_;
    std::vector<uint32_t> next_places_;  // By stack, like the next.
    std::vector<uint32_t> stack_ends_;
    ThreadPool pool_;
};

}  // namespace plyline::nnue::on_gpu
