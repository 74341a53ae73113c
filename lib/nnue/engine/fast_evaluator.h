// The engine's integer inference, incremental and in SIMD. It equals evaluate_plainly() bit for bit.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "nnue/engine/accumulators.h"
#include "nnue/engine/bullet_head.h"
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
    // One layer of every stack, padded and ordered for InferenceKernels::dense.
    struct PackedLayer {
        // Without `own_biases`, they are 0.
        PackedLayer(const DenseLayer& layer, std::span<const int32_t> own_weights,
                    std::span<const int32_t> own_biases, size_t stacks);

        size_t inputs;
        size_t outputs;
        PageBuffer<int8_t> weights;
        std::vector<int32_t> biases;
    };

    // How the first dense layer is done: in bytes, as one sum of 16-bit products, or in plain loops.
    enum class Path { bytes, products, plain };

    struct Views {
        std::array<const Accumulator*, kPerspectives> sides;  // The side to move's first.
        size_t stack;

        int32_t psqt() const;
    };

    static Path choose_path(const IntegerNet& net);

    Views sum_views(const chess::Position& position);
    std::span<const int32_t> activate_widely(const Views& views);
    void activate_in_bytes(const Views& views);
    void apply_packed(size_t index, const uint8_t* inputs, size_t stack);
    void activate_layer(size_t index, uint8_t* outputs) const;
    int32_t sum_products(const Views& views) const;
    int32_t stockfish_value(const Views& views);

    std::shared_ptr<const IntegerNet> net_;
    TransformerArithmetic transformer_;
    StockfishArithmetic stockfish_;
    BulletHead bullet_;
    Path path_;
    InferenceKernels kernels_;
    Accumulators accumulators_;
    std::vector<PackedLayer> layers_;
    std::vector<int16_t> product_weights_;
    PageBuffer<uint8_t> bytes_;
    std::vector<int32_t> wide_activations_;
    std::vector<int32_t> sums_;
};

}  // namespace plyline::nnue
