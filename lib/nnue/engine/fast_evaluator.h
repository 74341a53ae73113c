// The engine's integer inference, incremental and in SIMD. It equals evaluate_plainly() bit for bit.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "nnue/engine/accumulators.h"
#include "nnue/engine/integer_head.h"
#include "search/evaluator.h"

namespace plyline::nnue {

class FastEvaluator final : public search::Evaluator {
public:
    explicit FastEvaluator(std::shared_ptr<const IntegerNet> net);

    // For the side to move, in the engine's units.
    int32_t value(const chess::Position& position) override;

    // What the psqt weights add to that, rounded on its own.
    int32_t psqt_value(const chess::Position& position);

    // The first dense layer's inputs, the side to move's first. Valid until the next call.
    std::span<const int32_t> activations(const chess::Position& position);

private:
    struct Views {
        std::array<const Accumulator*, kPerspectives> sides;  // The side to move's first.
        size_t stack;

        int32_t psqt() const;
    };

    Views sum_views(const chess::Position& position);
    std::span<const int32_t> activate_widely(const Views& views);
    const uint8_t* activate_in_bytes(const Views& views);
    int32_t sum_products(const Views& views) const;

    std::shared_ptr<const IntegerNet> net_;
    TransformerArithmetic transformer_;
    InferenceKernels kernels_;
    IntegerHead head_;
    Accumulators accumulators_;
    std::vector<int16_t> product_weights_;  // Empty unless the net is one sum of 16-bit products.
    PageBuffer<uint8_t> bytes_;
    std::vector<int32_t> wide_activations_;
};

}  // namespace plyline::nnue
