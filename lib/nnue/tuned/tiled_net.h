// An NNUE's weights, gradients and optimiser state in the tiled layout, and everything done to them alone.
#pragma once

#include <span>
#include <vector>

#include "nnue/tuned/row_table.h"

namespace plyline::nnue::tuned {

// A dense layer as the kernels read it: with the shared part added, rounded if so set, and transposed too.
struct MergedLayer {
    MatrixSet set;
    PageBuffer<float> weights;
    PageBuffer<float> transposed;
    PageBuffer<float> bias;

    // Of the first layer only.
    PageBuffer<Packed> input_pairs;
    PageBuffer<Packed> output_pairs;
    PageBuffer<float> units;
};

class TiledNet {
public:
    TiledNet(const LearnerSettings& settings, Team& team, const Kernels& kernels);

    // Null if the shape has none.
    TiledTensor* find(Role role, size_t layer = 0);
    const MergedLayer& merged(size_t layer) const { return merged_[layer]; }
    RowTable& piece_rows() { return tables_.front(); }
    RowTable& relation_rows() { return tables_.back(); }  // Of a shape that has them.

    void read(size_t parameter, State state, std::span<float> values);
    void write(size_t parameter, State state, std::span<const float> values);
    void restart_optimiser();

    // Makes merged() of these weights.
    void merge_layers(State weights);

    // Before the backward pass of a step's first batch.
    void clear_row_gradients();
    // After each backward pass: adds the shares' parts to the gradient so far, or to zero.
    void sum_gradients(bool keeps_sum);
    double gradient_norm();
    std::vector<std::span<float>> gradient_memory();

    // With a rule for each parameter.
    void update(std::span<const Rule> rules, double gradient_scale);

private:
    // A task's part of a tensor that is updated whole.
    struct Piece {
        size_t tensor;
        Range range;
        double squared_norm = 0;
    };

    void catch_up();
    void merge_values(Role own, Role shared, size_t layer, State weights, Range range, float* merged);
    void merge_matrix(size_t layer, State weights, size_t matrix);
    void sum_shared_gradient(Role own_role, Role shared_role, size_t layer);
    void limit_shared_sums(size_t layer, bool looks_ahead);

    const LearnerSettings& settings_;
    const Shape& shape_;
    Team& team_;
    Kernels kernels_;
    std::vector<TiledTensor> tensors_;
    std::vector<RowTable> tables_;
    std::vector<Piece> pieces_;
    std::vector<MergedLayer> merged_;
};

}  // namespace plyline::nnue::tuned
