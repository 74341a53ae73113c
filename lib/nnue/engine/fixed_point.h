// What a shape's scales come to in an engine's integer arithmetic.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "nnue/engine/integer_net.h"

namespace plyline::nnue {

// From an accumulator to the first dense layer's inputs.
struct TransformerArithmetic {
    explicit TransformerArithmetic(const Shape& shape);

    // An accumulator's value as the engine holds it.
    int16_t wrap(int64_t sum) const {
        return static_cast<int16_t>(static_cast<int16_t>(sum << spare_bits) >> spare_bits);
    }
    int32_t clip(int16_t sum) const { return std::clamp<int32_t>(wrap(sum), 0, ceiling); }
    int32_t activate(int16_t sum, int16_t other) const {
        return clip(sum) * (multiplies ? clip(other) : 1) >> shift;
    }
    int32_t largest_activation() const { return (multiplies ? ceiling * ceiling : ceiling) >> shift; }

    int16_t ceiling;
    bool multiplies;  // Two clipped values, or one by itself.
    int shift;        // To the right, after that.
    int spare_bits;   // Of the 16. An engine that doubles its weights loses one.
};

// The dense layers of Stockfish's lineage.
struct StockfishArithmetic {
    struct Layer {
        int shift;           // From a sum to an activation.
        int square_shift;    // From a sum's square to an activation.
        int64_t sum_of_one;  // The sum that stands for 1.
    };

    static constexpr int32_t kCeiling = 127;

    explicit StockfishArithmetic(const Shape& shape);

    // A layer's skipping output, in the units of the last layer's sum.
    int64_t skip_term(size_t layer, int64_t sum) const {
        return sum * layers.back().sum_of_one / layers[layer].sum_of_one;
    }

    // The engine's value, from the last layer's sum with the skipping outputs, and the psqt term.
    int32_t value_of(int32_t sum, int32_t psqt) const;

    std::vector<Layer> layers;
    int64_t output_scale;  // What stands for 1 in the two terms of the value.
    bool divides_psqt_apart;
};

// Engines for single-layer nets of products multiply one factor by the weight in 16 bits. These weights
// break that.
size_t count_weights_too_wide(const IntegerNet& net);

}  // namespace plyline::nnue
