// An NNUE's weights, gradients and optimiser state in the tiled layout.
#pragma once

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

class TiledNet final : public train::HostStore {
public:
    // All the arguments must outlive it.
    TiledNet(const LearnerSettings& settings, Team& team, const Kernels& kernels);

    // Makes merged(), weights() and row_tile() stand for the weights that are trained, or for the published
    // ones.
    void prepare(bool is_training);
    const MergedLayer& merged(size_t layer) const { return merged_[layer]; }
    // These two are null if the shape has no such parameter. The second is where a share adds up its part of
    // a batch's gradient. With a tile, they are that one's part of a tensor of the transformer.
    const float* weights(Role role, size_t tile = 0);
    float* gradient_part(Role role, size_t share, size_t layer = 0, size_t tile = 0);

    // For the piece rows or the relation rows. While is_fusing(), a tile has its rule.
    RowTable& rows(Role role) { return tables_[static_cast<size_t>(role)]; }
    RowTile row_tile(Role role, size_t tile);
    bool is_fusing(Role role) const { return fused_rules_[static_cast<size_t>(role)].has_value(); }

    // Before and after a backward pass. The second adds the shares' parts to the step's gradient so far.
    void begin_gradient(const train::Step& step);
    void sum_gradients(const train::Step& step);

    // Clipping needs the whole gradient before any weight moves, unless its norm is sure to be within the
    // limit. The relation rows come last, so given a bound on the square of theirs, they may yet be fused.
    bool may_fuse_relations(const train::Step& step) const;
    void fuse_relations_within(double squared_norm);

    train::SharedMemory shared_memory() override;

protected:
    void lend(Slot slot, size_t offset, size_t size, Access access, const Visitor& visit) override;
    double squared_gradient_norm() override;
    void update() override;

private:
    // The gradient of one batch. A row table, or a shared part, has none.
    struct Parts {
        size_t count = 0;
        PageBuffer<float> values;
    };

    Slot read_slot(size_t parameter) const {
        return is_training_ ? Slot::weights : entries()[parameter].published();
    }
    void fuse(size_t table);
    void merge_values(Role role, size_t layer, Range range, float* merged);
    void merge_matrix(size_t layer, size_t matrix);

    const LearnerSettings& settings_;
    const Shape& shape_;
    Parameters parameters_;
    Team& team_;
    Kernels kernels_;
    std::vector<RowTable> tables_;                        // They are the first parameters.
    std::array<std::optional<HostRule>, 2> fused_rules_;  // By table.
    std::vector<Parts> parts_;                            // By parameter.
    std::vector<std::pair<size_t, Range>> stretches_;     // Of parameters that have parts: a task each.
    std::vector<MergedLayer> merged_;
    bool is_training_ = true;
};

}  // namespace plyline::nnue::tuned
