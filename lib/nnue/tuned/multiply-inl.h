// Products of small matrices that are already in L1. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

// result[rows][columns] (+)= left[rows][depth] right[depth][columns]. The left matrix is read one number at
// a time, so it may be transposed; `columns` is a multiple of kLine.
struct Product {
    const float* left;
    size_t left_row_stride;
    size_t left_depth_stride;
    const float* right;
    size_t right_stride;
    float* result;
    size_t result_stride;
    size_t rows;
    size_t depth;
    size_t columns;
    bool adds;
    Prefetcher* prefetcher;  // May be null.
};

// Half of the registers hold sums; the others are for the operands.
inline constexpr size_t kProductSums = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 16 : 8;

template <size_t kRows, size_t kVectors>
HWY_INLINE void multiply_patch(const Product& product, size_t first_row, size_t column) {
    const float* left = product.left + first_row * product.left_row_stride;
    const float* right = product.right + column;
    float* result = product.result + first_row * product.result_stride + column;
    std::array<Vector, kRows * kVectors> sums;
    HWY_UNROLL(16)
    for (size_t sum = 0; sum < sums.size(); ++sum) {
        const float* place = result + sum / kVectors * product.result_stride + sum % kVectors * kLanes;
        sums[sum] = product.adds ? load(place) : hn::Zero(kTag);
    }
    HWY_UNROLL(4)
    for (size_t step = 0; step < product.depth; ++step) {
        HWY_UNROLL(16)
        for (size_t sum = 0; sum < sums.size(); ++sum) {
            const Vector factor = splat(left[sum / kVectors * product.left_row_stride]);
            sums[sum] = hn::MulAdd(factor, load(right + sum % kVectors * kLanes), sums[sum]);
        }
        left += product.left_depth_stride;
        right += product.right_stride;
    }
    HWY_UNROLL(16)
    for (size_t sum = 0; sum < sums.size(); ++sum) {
        store(sums[sum], result + sum / kVectors * product.result_stride + sum % kVectors * kLanes);
    }
}

template <size_t kRows, size_t kVectors>
HWY_INLINE void multiply_rows(const Product& product, size_t row, size_t column) {
    for (; row + kRows <= product.rows; row += kRows) {
        if (product.prefetcher) {
            product.prefetcher->fetch();
        }
        multiply_patch<kRows, kVectors>(product, row, column);
    }
    if constexpr (kRows > 1) {
        multiply_rows<kRows / 2, kVectors>(product, row, column);
    }
}

template <size_t kVectors>
HWY_INLINE void multiply_columns(const Product& product, size_t column) {
    for (; column + kVectors * kLanes <= product.columns; column += kVectors * kLanes) {
        multiply_rows<std::min<size_t>(kProductSums / kVectors, 8), kVectors>(product, 0, column);
    }
    if constexpr (kVectors * kLanes > kLine) {
        multiply_columns<kVectors / 2>(product, column);
    }
}

// By value: the stores to the result could otherwise change it, as far as the compiler knows.
HWY_NOINLINE inline void multiply(const Product product) {
    multiply_columns<kProductSums / 4>(product, 0);
}

// Some samples' rows, on their way through a dense layer or back.
struct Rows {
    float* values;
    size_t stride;

    float* operator[](size_t row) const { return values + row * stride; }
};

inline void dense_forward(const MatrixSet& set, const float* transposed, size_t samples, Rows inputs,
                          Rows outputs, Prefetcher* prefetcher = nullptr) {
    multiply({inputs.values, inputs.stride, 1, transposed, set.padded_outputs, outputs.values, outputs.stride,
              samples, set.padded_inputs, set.padded_outputs, false, prefetcher});
}

// Sets the inputs' gradients and adds to the weights'.
inline void dense_backward(const MatrixSet& set, const float* weights, size_t samples, Rows inputs,
                           const float* output_gradients, size_t output_stride, Rows input_gradients,
                           float* weight_gradient, Prefetcher* prefetcher = nullptr) {
    multiply({output_gradients, output_stride, 1, weights, set.padded_inputs, input_gradients.values,
              input_gradients.stride, samples, set.outputs, set.padded_inputs, false, prefetcher});
    multiply({output_gradients, 1, output_stride, inputs.values, inputs.stride, weight_gradient,
              set.padded_inputs, set.outputs, samples, set.padded_inputs, true, prefetcher});
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
