// How an engine holds an NNUE's numbers, and what its integer arithmetic does with them.
#pragma once

#include <limits>
#include <vector>

#include "nnue/model/topology.h"

namespace plyline::nnue {

enum class NumberType { i8, i16, i32, f32 };
enum class RoundingMode { half_to_even, half_away, truncate };

constexpr size_t bytes_in(NumberType type) {
    return std::array{sizeof(int8_t), sizeof(int16_t), sizeof(int32_t),
                      sizeof(float)}[static_cast<size_t>(type)];
}

// In the order of NumberType.
inline constexpr std::array<std::string_view, 4> kTypeNames = {"i8", "i16", "i32", "f32"};

constexpr double largest_of(NumberType type) {
    return std::array<double, 4>{127, 32767, 2147483647,
                                 std::numeric_limits<float>::max()}[static_cast<size_t>(type)];
}

// bullet's, which keeps 255 times an output weight of scale 64 within 16 bits.
inline constexpr double kUsualLimit = 1.98;

// Of one tensor, with its factors or its shared part added in.
struct Storage {
    NumberType type = NumberType::i16;
    double scale = 1;  // A stored number is the float times this, rounded if it is an integer.
    // Training keeps the floats within plus or minus this: a row and its factor, each alone.
    double limit = std::numeric_limits<double>::infinity();

    bool operator==(const Storage&) const = default;
};

struct Quantisation {
    struct Layer {
        Storage weights;
        Storage biases;
        bool rescales_biases = false;  // To the scale of the sums, and not the sums to theirs.

        bool operator==(const Layer&) const = default;
    };

    // The first three have one scale, and so have the next two.
    Storage rows;
    Storage relations;
    Storage bias;
    Storage psqt;
    Storage relation_psqt;
    std::vector<NumberType> relation_types;  // By block, where they may be narrower than that of `relations`.
    std::vector<Layer> layers;
    RoundingMode rounding = RoundingMode::half_to_even;

    bool doubles_transformer = false;     // As it loads, so sums must stay within 15 bits.
    int activation_shift = 0;             // The transformer's activations are shifted right by this.
    double input_scale = 1;               // The integer that then stands for 1,
    double hidden_scale = 1;              // and that which does among the head's clipped activations.
    bool squares_sums = false;            // Before they are brought to that scale, and not after.
    bool clamps_before_squaring = false;  // Without a hidden scale; or else a square can overflow.
    bool rounds_sums_down = false;        // On the way to their biases' scale; or else towards zero.
    // The output is brought to this many times the value.
    int32_t value_divisor = 1;
    bool scales_in_32_bits = false;   // The output times the score's scale must fit.
    bool divides_psqt_apart = false;  // The value is psqt / 16 + positional / 16, not their sum / 16.

    // Without a hidden scale, no operation of the head drops a bit but a shift.
    bool keeps_all_bits() const { return hidden_scale == 0; }

    bool operator==(const Quantisation&) const = default;

    // A factor or a shared part has that of the tensor that it is added to.
    const Storage& of(Role role, size_t layer = 0) const {
        if (is_dense(role)) {
            return is_matrix(role) ? layers[layer].weights : layers[layer].biases;
        }
        const std::array by_role = {&rows, &relations, &bias, &psqt, &relation_psqt, &rows, &psqt};
        return *by_role[static_cast<size_t>(role)];
    }
};

}  // namespace plyline::nnue
