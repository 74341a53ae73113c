// An NNUE's weights, gradients and optimiser state in the tiled layout, and everything done to them alone.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/page_buffer.h"
#include "nnue/learner/nnue_learner.h"
#include "nnue/tuned/kernels.h"
#include "nnue/tuned/team.h"

namespace plyline::nnue::tuned {

struct TiledTensor {
    Parameter parameter;
    size_t size = 0;
    size_t gradient_copies = 1;  // One for each share that adds to it. Their sum ends up in the first.
    std::array<PageBuffer<float>, 5> states;

    float* array(State state) { return states[static_cast<size_t>(state)].data(); }
    const float* array(State state) const { return states[static_cast<size_t>(state)].data(); }
    float* weights() { return array(State::weights); }
    Optimised optimised(size_t offset = 0) {
        float* slow = array(State::slow_weights);
        return {weights() + offset, array(State::first_moment) + offset, array(State::second_moment) + offset,
                slow ? slow + offset : nullptr, parameter.limit};
    }
    float* gradient(size_t share) {
        return array(State::gradient) + (gradient_copies > 1 ? share * size : 0);
    }
};

// A dense layer as the kernels read it: with the shared part added, and transposed too.
struct MergedLayer {
    MatrixSet set;
    PageBuffer<float> weights;
    PageBuffer<float> transposed;
    PageBuffer<float> bias;
};

class TiledNet {
public:
    TiledNet(const Shape& shape, bool has_slow_weights, Team& team, const Kernels& kernels);

    // Null if the shape has none.
    TiledTensor* find(Role role, size_t layer = 0);
    const MergedLayer& merged(size_t layer) const { return merged_[layer]; }

    void read(size_t parameter, State state, std::span<float> values);
    void write(size_t parameter, State state, std::span<const float> values);
    void restart_optimiser();

    // Brings merged() up to date with the weights.
    void merge_layers();

    // Adds up the shares' gradients and returns the L2 norm. Both of these pass over `skipped`.
    double sum_gradients(const TiledTensor* skipped);
    void update(const Rule& rule, double gradient_scale, const TiledTensor* skipped);

    // Of the transformer's own rows. read(), write() and an update() that includes them work it off first.
    Backlog& backlog() { return backlog_; }
    void catch_up();

private:
    // A task's part of a tensor.
    struct Piece {
        TiledTensor* tensor;
        Range range;
        double squared_norm = 0;
    };

    void merge_matrix(size_t layer, size_t matrix);
    double sum_shared_gradient(Role own_role, Role shared_role, size_t layer);
    void limit_shared_sums(size_t layer);

    const Shape& shape_;
    Team& team_;
    Kernels kernels_;
    std::vector<TiledTensor> tensors_;
    std::vector<Piece> pieces_;
    std::vector<MergedLayer> merged_;
    Backlog backlog_;
};

}  // namespace plyline::nnue::tuned
