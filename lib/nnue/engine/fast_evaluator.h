// The engine's integer inference, incremental and in SIMD. It equals evaluate_plainly() bit for bit.
#pragma once

#include <memory>
#include <vector>

#include "nnue/engine/accumulators.h"
#include "search/evaluator.h"

namespace plyline::nnue {

// The engine's value in centipawns.
int centipawns_of(const Shape& shape, int32_t value);

class FastEvaluator final : public search::Evaluator {
public:
    explicit FastEvaluator(std::shared_ptr<const IntegerNet> net);

    // For the side to move, in the engine's units.
    int32_t value(const chess::Position& position);

    int centipawns(const chess::Position& position) override {
        return centipawns_of(net_->shape, value(position));
    }

private:
    // One layer of every stack, padded and ordered for InferenceKernels::dense.
    struct PackedLayer {
        PackedLayer(const DenseLayer& layer, const IntegerLayer& integers, size_t stacks);

        size_t inputs;
        size_t outputs;
        PageBuffer<int8_t> weights;
        std::vector<int32_t> biases;
    };

    int64_t squared_head(const Accumulator& ours, const Accumulator& theirs, size_t stack) const;
    int64_t byte_head(const Accumulator& ours, const Accumulator& theirs, size_t stack);
    void activate_transformer(const Accumulator& accumulator, uint8_t* outputs) const;
    void activate_layer(size_t index);

    std::shared_ptr<const IntegerNet> net_;
    FixedPoint fixed_;
    InferenceKernels kernels_;
    Accumulators accumulators_;
    bool has_wide_weights_;
    std::vector<PackedLayer> layers_;
    PageBuffer<uint8_t> activations_;
    std::vector<int32_t> sums_;
};

}  // namespace plyline::nnue
