// The net, forward and backward, on a few positions at a time.
//
//     h = the sum of the board's rows
//     up to `steps` times:  h += relu(h up + up_bias) down;  it halts there with chance sigmoid(h halt +
//     bias) s = the mean of those h, weighted by the chance of halting first at each value = s value + bias;
//     a move's logit = relu(the sum of its rows + s context) policy
//
// A position leaves the loop once less than kLeastRemainder of the chance is left, and that step takes it
// all.
#pragma once

#include <span>
#include <vector>

#include "kernels/product.h"
#include "tinychess/features.h"
#include "tinychess/parameters.h"

namespace plyline::tinychess {

inline constexpr float kLeastRemainder = 0.05F;

struct Net {
    // A matrix laid out for the forward pass and for the backward one.
    struct Packed {
        kernels::PackedMatrix forward;
        kernels::PackedMatrix backward;
    };

    // Call after the weights have changed.
    void pack();

    size_t steps = 1;
    Parameters weights;
    Packed up;
    Packed down;
    Packed context;
};

// What the net says of one position, or the gradient of a loss at that.
struct Outputs {
    std::span<float> logits;
    float value = 0;
    float steps = 0;  // The expected step of the halt, from 1.
};

class Pass {
public:
    // So that all of a pass stays in the L2 cache.
    static constexpr size_t kMostPositions = 64;

    // The net must outlive it.
    explicit Pass(const Net& net);

    void clear();

    // `moves` are the legal ones, and `previous` is the mover's own last.
    void add(const chess::Position& position, chess::Move previous, std::span<const chess::Move> moves);

    // One for each position. No answer depends on the other positions.
    std::span<Outputs> forward();

    // The caller has replaced the outputs by the loss's gradient at them. Adds the weights' to `gradient`.
    void backward(Parameters& gradient);

private:
    // One run of the block, on the positions that have not halted.
    struct Stage {
        struct Row {
            size_t position = 0;
            float remainder = 0;  // The chance of coming this far,
            float halt = 1;       // and then of halting; 1 if it goes no further.
        };

        std::vector<Row> rows;
        kernels::Matrix input;
        kernels::Matrix inner;
        kernels::Matrix output;
    };

    size_t size() const { return outputs_.size(); }
    void run_stage(size_t step);
    void run_heads();
    void reverse_heads(Parameters& gradient);
    void reverse_stage(size_t step, Parameters& gradient);
    void add_product(const kernels::MatrixView& inputs, const kernels::MatrixView& deltas,
                     std::span<float> sums);

    const Net& net_;
    std::vector<uint16_t> board_rows_;
    std::vector<size_t> board_starts_;
    std::vector<MoveFeatures> moves_;
    std::vector<size_t> move_starts_;

    std::vector<Stage> stages_;
    kernels::Matrix state_;
    kernels::Matrix context_;
    std::vector<std::array<float, kMoveWidth>> move_units_;
    std::vector<float> logits_;
    std::vector<Outputs> outputs_;

    // Gradients. The first three are by position, and the others by row of a stage.
    kernels::Matrix state_delta_;
    kernels::Matrix later_delta_;  // At the input of the stage after this one.
    std::vector<float> remainder_delta_;
    kernels::Matrix output_delta_;
    kernels::Matrix inner_delta_;
    kernels::PackedMatrix packed_inputs_;
    kernels::PackedMatrix packed_deltas_;
};

// Turns logits into the logarithms of their probabilities.
void log_softmax(std::span<float> logits);

}  // namespace plyline::tinychess
