// Products of small matrices that are already in L1. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

// result[rows][columns] (+)= left[rows][depth] right[depth][columns]. The left matrix is read one number at
// a time, so it may be transposed; `columns` is a multiple of kLine. An item is a float, or two 16-bit
// integers that are neighbours in depth.
template <typename Item>
struct Product {
    const Item* left;
    size_t left_row_stride;
    size_t left_depth_stride;
    const Item* right;
    size_t right_stride;
    float* result;
    size_t result_stride;
    size_t rows;
    size_t depth;
    size_t columns;
    bool adds;
    Prefetcher* prefetcher;  // May be null.
    // What a product stands for: the unit, times that of its row if there are any.
    float unit = 1;
    const float* row_units = nullptr;
};

template <typename Item>
struct ProductSum;

template <>
struct ProductSum<float> {
    HWY_INLINE void start() { value = hn::Zero(kTag); }

    HWY_INLINE void add(float left, const float* right) {
        value = hn::MulAdd(splat(left), load(right), value);
    }

    HWY_INLINE Vector total() const { return value; }

    Vector value;
};

// On x86 one instruction does twice the multiplications that it would with floats.
template <>
struct ProductSum<Packed> {
    HWY_INLINE void start() { value = hn::Zero(kIntTag); }

    HWY_INLINE void add(Packed left, const Packed* right) {
        const Shorts factor = hn::BitCast(kShortTag, hn::Set(kWordTag, left));
        const Shorts row = hn::BitCast(kShortTag, load(right));
        if constexpr (HWY_ARCH_X86) {
            Ints unused = value;  // Only other CPUs need a second sum.
            value = hn::ReorderWidenMulAccumulate(kIntTag, factor, row, value, unused);
        } else {
            value = hn::Add(value, hn::WidenMulPairwiseAdd(kIntTag, factor, row));
        }
    }

    HWY_INLINE Vector total() const { return hn::ConvertTo(kTag, value); }

    Ints value;
};

// Half of the registers hold sums; the others are for the operands.
inline constexpr size_t kProductSums = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 16 : 8;

template <size_t kRows, size_t kVectors, typename Item>
HWY_INLINE void multiply_patch(const Product<Item>& product, size_t first_row, size_t column) {
    const Item* left = product.left + first_row * product.left_row_stride;
    const Item* right = product.right + column;
    float* result = product.result + first_row * product.result_stride + column;
    std::array<ProductSum<Item>, kRows * kVectors> sums;
    HWY_UNROLL(16)
    for (size_t sum = 0; sum < sums.size(); ++sum) {
        sums[sum].start();
    }
    HWY_UNROLL(4)
    for (size_t step = 0; step < product.depth; ++step) {
        HWY_UNROLL(16)
        for (size_t sum = 0; sum < sums.size(); ++sum) {
            sums[sum].add(left[sum / kVectors * product.left_row_stride], right + sum % kVectors * kLanes);
        }
        left += product.left_depth_stride;
        right += product.right_stride;
    }
    HWY_UNROLL(8)
    for (size_t row = 0; row < kRows; ++row) {
        const Vector unit =
            splat(product.row_units ? product.unit * product.row_units[first_row + row] : product.unit);
        HWY_UNROLL(4)
        for (size_t vector = 0; vector < kVectors; ++vector) {
            float* place = result + row * product.result_stride + vector * kLanes;
            store(hn::MulAdd(sums[row * kVectors + vector].total(), unit,
                             product.adds ? load(place) : hn::Zero(kTag)),
                  place);
        }
    }
}

template <size_t kRows, size_t kVectors, typename Item>
HWY_INLINE void multiply_rows(const Product<Item>& product, size_t row, size_t column) {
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

template <size_t kVectors, typename Item>
HWY_INLINE void multiply_columns(const Product<Item>& product, size_t column) {
    for (; column + kVectors * kLanes <= product.columns; column += kVectors * kLanes) {
        multiply_rows<std::min<size_t>(kProductSums / kVectors, 8), kVectors>(product, 0, column);
    }
    if constexpr (kVectors * kLanes > kLine) {
        multiply_columns<kVectors / 2>(product, column);
    }
}

// By value: the stores to the result could otherwise change it, as far as the compiler knows.
template <typename Item>
HWY_NOINLINE void multiply(const Product<Item> product) {
    multiply_columns<kProductSums / 4>(product, 0);
}

// Some samples' rows, on their way through a dense layer or back.
struct Rows {
    float* values;
    size_t stride;

    float* operator[](size_t row) const { return values + row * stride; }
};

inline void dense_forward(const MatrixSet& set, const float* transposed, size_t samples, Rows inputs,
                          Rows outputs, Prefetcher* prefetcher = nullptr, float input_unit = 1) {
    multiply<float>({inputs.values, inputs.stride, 1, transposed, set.padded_outputs, outputs.values,
                     outputs.stride, samples, set.padded_inputs, set.padded_outputs, false, prefetcher,
                     input_unit});
}

// Adds to the inputs' gradients and to the weights'.
inline void dense_backward(const MatrixSet& set, const float* weights, size_t samples, Rows inputs,
                           Rows gradients, Rows input_gradients, float* weight_gradient) {
    multiply<float>({gradients.values, gradients.stride, 1, weights, set.padded_inputs,
                     input_gradients.values, input_gradients.stride, samples, set.outputs, set.padded_inputs,
                     true, nullptr});
    multiply<float>({gradients.values, 1, gradients.stride, inputs.values, inputs.stride, weight_gradient,
                     set.padded_inputs, set.outputs, samples, set.padded_inputs, true, nullptr});
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
