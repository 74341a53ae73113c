// The SIMD stages of integer inference. All sums wrap round, so every target gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "nnue/engine/fixed_point.h"

namespace plyline::nnue {

// The bytes in the widest vector.
inline constexpr size_t kKernelBytes = 64;
// A dense layer takes its inputs four at a time, and makes its outputs a widest vector at a time.
inline constexpr size_t kInputGroup = 4;
inline constexpr size_t kOutputBlock = kKernelBytes / sizeof(int32_t);
// A first layer skips its groups of zeros if it has such a number of inputs. With fewer, that does not pay.
inline constexpr size_t kFewestSparseInputs = 128;
inline constexpr size_t kMostSparseInputs = 8192;
inline constexpr size_t kSparseInputMultiple = 32;

// Its square fits in 31 bits, and is above the ceiling after the shift of any shape.
inline constexpr int32_t kLargestRoot = 46340;

template <typename Number>
using Rows = std::span<const Number* const>;
using WeightRows = Rows<int16_t>;

struct InferenceKernels {
    void (*update)(std::span<int16_t> sums, WeightRows added, WeightRows removed);
    void (*update_psqt)(std::span<int32_t> sums, Rows<int32_t> added, Rows<int32_t> removed);

    // The transformer's activations, for a ceiling up to 255 and results up to 127. `others` are the second
    // factors, if it multiplies.
    void (*activate)(std::span<const int16_t> sums, const int16_t* others, TransformerArithmetic arithmetic,
                     uint8_t* outputs);

    // Inputs are at most 127. The weights are [output block][input group][kOutputBlock][kInputGroup].
    void (*dense)(std::span<const uint8_t> inputs, const int8_t* weights, const int32_t* biases,
                  std::span<int32_t> sums);

    // The same, skipping the groups of inputs that are all zero, as about half of a transformer's are.
    decltype(dense) sparse;

    // clamp(sum >> shift, 0, ceiling), as integers and as bytes, up to a whole kOutputBlock; and that of the
    // squares.
    void (*clip)(std::span<const int32_t> sums, int shift, int32_t ceiling, int32_t* results, uint8_t* bytes);
    decltype(clip) clip_squares;

    // A layer with weights [inputs][outputs]. Floats are summed in order, and with every product rounded.
    void (*float_columns)(std::span<const float> inputs, const float* weights, std::span<float> sums);
    void (*integer_columns)(std::span<const int32_t> inputs, const int32_t* weights, std::span<int32_t> sums);

    // The sum of clamp(sum, 0, one) * clamp(other, 0, one) * weight, where one * weight fits in 16 bits.
    int32_t (*product_dot)(std::span<const int16_t> sums, const int16_t* others, int16_t one,
                           const int16_t* weights);
};

// Those of the best target that this CPU has.
InferenceKernels inference_kernels();

}  // namespace plyline::nnue
