// The SIMD kernels of the tuned back end and what each is given. All arrays start on a cache line.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "nnue/learner/labels.h"
#include "nnue/learner/learner_settings.h"
#include "nnue/tuned/backlog.h"
#include "nnue/tuned/batch_plan.h"
#include "nnue/tuned/relation_plan.h"
#include "nnue/tuned/tiling.h"

namespace plyline::nnue::tuned {

// Two 16-bit numbers: bfloat16 for the sums' gradients, and otherwise integers. A row of a tile is kHalfTile
// of these.
using Packed = uint32_t;

// One tile of a table of rows, of which a batch uses only some.
struct RowTile {
    train::SlotArrays arrays = {};
    const float* weights = nullptr;    // What the forward pass reads: the fast weights or the slow ones.
    const Backlog* backlog = nullptr;  // It first brings the rows that it uses up to date.

    // If set, each used row is updated as soon as its gradient is known, and the rest is left alone.
    const HostRule* rule = nullptr;
    float* gradient = nullptr;
    const uint8_t* has_gradient = nullptr;  // By row: whether an earlier batch of the step has left one.
    float* squared_norms = nullptr;         // By row, of its gradient. May be null if there is a rule.
};

// One tile of the relation rows as integers, [row][kTileWidth]. If the forward pass rounds
// weights, one of these is set. Bytes keep four times as many rows in the caches as floats do.
struct IntegerRows {
    int8_t* bytes = nullptr;
    int16_t* shorts = nullptr;
};

// One band of one tile of the relation rows.
struct RelationJob {
    const RelationPlan* plan = nullptr;
    std::span<const uint32_t> used_rows;
    RowTile rows;
    IntegerRows integers;
    float weight_scale = 0;
    const Packed* sum_gradients = nullptr;  // By slot.
};

// The values that a view sends to the head from each tile, and gets back from it.
inline size_t exchange_width(const MatrixSet& first_layer) {
    return first_layer.outputs == 1 ? 1 : first_layer.padded_outputs;
}

// The floats of scratch space that a tile job needs.
inline size_t tile_scratch_size(const Shape& shape) {
    return (shape.features->bucket_rows + 2 * kBlockViews) * kTileWidth +
           kBlockViews / 2 * matrix_set(shape, 0).padded_outputs;
}

// One tile of the transformer and of the first dense layer, for one share of the batch. Pointers are to
// the tile's part of each array.
struct TileJob {
    const Shape* shape = nullptr;
    const BatchPlan* plan = nullptr;
    std::span<const Segment> segments;
    std::span<const std::array<uint16_t, 2>> factors_of_row;
    float* scratch = nullptr;
    // More scratch space: a row for each view of a chunk. Null puts the gradients in place of `sums`.
    Packed* sum_gradients = nullptr;
    float weight_scale = 0;  // As in LearnerSettings.
    float activation_scale = 0;

    RowTile rows;
    const RelationPlan* relations = nullptr;  // Null without any. Their rows are up to date.
    const float* relation_weights = nullptr;
    IntegerRows integer_relations;
    const float* factors = nullptr;  // Null without factors.
    const float* bias = nullptr;
    MatrixSet dense;
    size_t tiles = 0;  // Group g's matrix is number g * tiles from these pointers.
    const float* dense_weights = nullptr;
    const float* dense_transposed = nullptr;
    const Packed* dense_input_pairs = nullptr;  // Null if the forward pass multiplies floats.
    float dense_scale = 0;                      // Of those.
    const Packed* dense_output_pairs = nullptr;
    const float* dense_units = nullptr;  // Of those, one for each matrix.

    // The forward pass writes these, by slot. Without `sums` there can be no backward pass.
    Packed* sums = nullptr;
    float* products = nullptr;

    // The backward pass reads these, as HeadJob leaves them, and writes the rest and the gradient of `rows`.
    const float* product_gradients = nullptr;
    const int16_t* integer_gradients = nullptr;
    float activation_gradient =
        0;  // What the loss adds to that by each of the first `real_columns` activations.
    size_t real_columns = 0;
    float* factor_gradient = nullptr;
    float* bias_gradient = nullptr;
    float* dense_gradient = nullptr;
    double* squared_sum_gradients = nullptr;  // Is added to, unless it is null.
    float* part_tables = nullptr;             // [Segment::part][row of a bucket][kTileWidth]
};

// Some rows of one tile of a split bucket, once every part of their gradient is known.
struct SplitJob {
    RowTile rows;
    std::span<const uint16_t> used_rows;
    size_t bucket_rows = 0;
    const float* part_tables = nullptr;  // The bucket's first.
    size_t parts = 0;
};

inline std::array<uint16_t, 2> factors_in(const TileJob& job, size_t row) {
    return job.factors ? job.factors_of_row[row] : std::array{kNoFactor, kNoFactor};
}

struct HeadLayer {
    MatrixSet set;
    const float* weights = nullptr;
    const float* transposed = nullptr;
    const float* bias = nullptr;
    float* weight_gradient = nullptr;  // Null for the first layer, whose products are the tiles' work.
    float* bias_gradient = nullptr;    // Null for a layer without a bias.
};

inline constexpr size_t kHeadBlock = 64;  // Positions that go through the head together.

// Everything from the first dense layer's products to the loss and back, for some positions.
struct HeadJob {
    const Shape* shape = nullptr;
    const HeadProgram* program = nullptr;
    std::span<const HeadLayer> layers;
    std::span<const PlannedPosition> positions;
    float* scratch = nullptr;

    const float* products = nullptr;  // [tile][slot][exchange width]
    size_t tiles = 0;
    size_t tile_stride = 0;
    const float* psqt = nullptr;  // By slot.
    float activation_scale = 0;

    const LossSettings* loss = nullptr;
    const LabelReader* labels = nullptr;
    float gradient_scale = 1;  // 1 over the weight of all the step's positions.

    // By slot. Null for the loss alone.
    float* product_gradients = nullptr;    // The gradient of a lone output, or else the unit of the next.
    int16_t* integer_gradients = nullptr;  // [slot][exchange width]
    float* psqt_gradients = nullptr;
};

// Of the head's lines. An odd number of cache lines spreads a block over all of L1, and leaves room for a
// vector that starts at the end of one.
inline size_t line_stride(const HeadProgram& program) {
    return program.line_width == kLine ? kLine : ((program.line_width / kLine + 1) | 1) * kLine;
}

inline size_t head_scratch_size(const HeadProgram& program) {
    return 2 * kHeadBlock * line_stride(program);
}

struct Kernels {
    std::string_view target;  // Highway's name for the instruction set.
    // These make one of the first dense layer's matrices ready for the forward pass, and for the backward
    // one. The second returns its integers' unit.
    void (*pair_inputs)(const MatrixSet& set, const float* transposed, float scale, Packed* pairs);
    float (*pair_outputs)(const MatrixSet& set, const float* weights, Packed* pairs);
    void (*forward_tile)(const TileJob& job);
    void (*backward_tile)(const TileJob& job);
    void (*finish_split_rows)(const SplitJob& job);
    // Makes a band's used rows ready for forward_tile().
    void (*stage_relations)(const RelationJob& job);
    // After every backward_tile() of its tile.
    void (*backward_relations)(const RelationJob& job);
    // Returns the weighted sum of the positions' losses.
    double (*run_head)(const HeadJob& job);
    // Adds `copies` arrays, `stride` apart, to `sum` or to zero, and leaves that in `sum`.
    void (*add_copies)(const float* first, size_t copies, size_t stride, std::span<float> sum,
                       bool keeps_sum);
    // Updates these rows by their stored gradients and the tile's rule.
    void (*update_rows)(const RowTile& tile, std::span<const uint32_t> rows);
    // Brings some rows up to date.
    void (*catch_up)(const RowTile& tile, Range rows);
};

// Those for the widest instruction set that this CPU has.
Kernels best_kernels();

}  // namespace plyline::nnue::tuned
