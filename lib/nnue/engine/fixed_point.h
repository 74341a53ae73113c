// What a shape's scales come to in an engine's integer arithmetic.
#pragma once

#include <algorithm>
#include <cstdint>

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

// Takes an integer from one scale to another, rounding towards zero.
class Ratio {
public:
    Ratio() = default;
    Ratio(long double multiplier, long double divisor);

    // -1 unless it divides by a power of two.
    int shift() const { return shift_; }

    // What an engine holds before it divides. What 64 bits cannot hold is far beyond the 32 that matter.
    int64_t product(int64_t value) const {
        return static_cast<int64_t>(std::clamp(value * multiplier_, -kFar, kFar));
    }

    // As a right shift does.
    int64_t rounded_down(int64_t value) const {
        const int64_t result = (*this)(value);
        return result * divisor_ > value * multiplier_ ? result - 1 : result;
    }

    int64_t operator()(int64_t value) const {
        if (shift_ >= 0) {
            return (value + (value < 0 ? (int64_t{1} << shift_) - 1 : 0)) >> shift_;
        }
        const Huge exact = value * multiplier_;
        if (exact > -kFar && exact < kFar && divisor_ < kFar) {  // Several times as fast.
            return divisor_ == 1 ? static_cast<int64_t>(exact)
                                 : static_cast<int64_t>(exact) / static_cast<int64_t>(divisor_);
        }
        return static_cast<int64_t>(std::clamp(exact / divisor_, -kFar, kFar));
    }

private:
    __extension__ using Huge = __int128;
    static constexpr Huge kFar = Huge{1} << 62;

    Huge multiplier_ = 1;
    Huge divisor_ = 1;
    int shift_ = 0;
};

// Engines for single-layer nets of products multiply one factor by the weight in 16 bits. These weights
// break that.
size_t count_weights_too_wide(const IntegerNet& net);

}  // namespace plyline::nnue
