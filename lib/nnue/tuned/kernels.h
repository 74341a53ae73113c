// The SIMD kernels of the tuned back end and what each is given. All arrays start on a cache line.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "nnue/learner/loss.h"
#include "nnue/tuned/backlog.h"
#include "nnue/tuned/batch_plan.h"
#include "nnue/tuned/tiling.h"

namespace plyline::nnue::tuned {

// Two bfloat16 numbers. A row of a tile is kHalfTile of these.
using Packed = uint32_t;

// One parameter's arrays, as the optimiser sees them.
struct Optimised {
    float* weights = nullptr;
    float* first_moment = nullptr;
    float* second_moment = nullptr;
    float* slow_weights = nullptr;  // Null if the optimiser has none.
    float limit = 0;
};

// The values that a view sends to the head from each tile, and gets back from it.
inline size_t exchange_width(const MatrixSet& first_layer) {
    return first_layer.outputs == 1 ? 1 : first_layer.padded_outputs;
}

// The floats of scratch space that a tile job needs.
inline size_t tile_scratch_size(const FeatureSet& features) {
    return (features.bucket_rows + 2 * kBlockViews) * kTileWidth;
}

// One tile of the transformer and of the first dense layer, for one share of the batch. Pointers are to
// the tile's part of each array.
struct TileJob {
    const Shape* shape = nullptr;
    const BatchPlan* plan = nullptr;
    std::span<const Segment> segments;
    std::span<const std::array<uint16_t, 2>> factors_of_row;
    float* scratch = nullptr;
    Packed* sum_gradients = nullptr;  // More scratch space: a row for each view of a chunk.

    Optimised rows;
    const Backlog* backlog = nullptr;  // The forward pass brings the rows that it uses up to date.
    const float* factors = nullptr;    // Null without factors.
    const float* bias = nullptr;
    MatrixSet dense;
    size_t tiles = 0;  // Group g's matrix is number g * tiles from these pointers.
    const float* dense_weights = nullptr;
    const float* dense_transposed = nullptr;

    // The forward pass writes these, by slot. Without `sums` there can be no backward pass.
    Packed* sums = nullptr;
    float* products = nullptr;

    // The backward pass reads this, by slot, and writes all of the rest.
    const float* product_gradients = nullptr;
    float* weight_gradient = nullptr;
    float* factor_gradient = nullptr;
    float* bias_gradient = nullptr;
    float* dense_gradient = nullptr;
    // If set, each used row is updated as soon as its gradient is known, and weight_gradient is left alone.
    const Rule* rule = nullptr;
};

inline std::array<uint16_t, 2> factors_in(const TileJob& job, size_t row) {
    return job.factors ? job.factors_of_row[row] : std::array{kNoFactor, kNoFactor};
}

struct HeadLayer {
    MatrixSet set;
    const float* weights = nullptr;
    const float* transposed = nullptr;
    const float* bias = nullptr;
    float* weight_gradient = nullptr;
    float* bias_gradient = nullptr;
};

inline constexpr size_t kMostLayers = 4;
inline constexpr size_t kHeadBlock = 64;  // Positions that go through the head together.

// Everything from the first dense layer's products to the loss and back, for some positions.
struct HeadJob {
    const Shape* shape = nullptr;
    std::span<const PlannedPosition> positions;
    std::array<HeadLayer, kMostLayers> layers;  // Of the first, only the bias is the head's.
    float* scratch = nullptr;
    size_t row_stride = 0;  // Of the matrices in the scratch space.

    const float* products = nullptr;  // [tile][slot][exchange width]
    size_t tiles = 0;
    size_t tile_stride = 0;
    const float* psqt = nullptr;  // By slot.

    LossKind loss = LossKind::power;
    float lambda = 1;
    float position_weight = 1;  // 1 / the batch's size.

    // By slot. Null for the loss alone.
    float* product_gradients = nullptr;
    float* psqt_gradients = nullptr;
};

inline size_t head_scratch_size(size_t row_stride) {
    return (2 * kMostLayers + 2) * kHeadBlock * row_stride;
}

struct Kernels {
    std::string_view target;  // Highway's name for the instruction set.
    void (*forward_tile)(const TileJob& job);
    void (*backward_tile)(const TileJob& job);
    // Returns the sum of the positions' losses.
    double (*run_head)(const HeadJob& job);
    // Adds `copies` arrays, `stride` apart, into `sum`, which may be the first. Returns its squared norm.
    double (*add_copies)(const float* first, size_t copies, size_t stride, std::span<float> sum);
    // Updates the weights from `offset` on.
    void (*update)(const Optimised& arrays, const Rule& rule, size_t offset, std::span<const float> gradient,
                   float gradient_scale);
    // Brings some rows of one tile up to date.
    void (*catch_up)(const Optimised& tile, const Backlog& backlog, Range rows);
};

// Those for the widest instruction set that this CPU has.
Kernels best_kernels();

}  // namespace plyline::nnue::tuned
