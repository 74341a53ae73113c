// The factors of the first dense layer's products, as pairs of 16-bit integers. For the backward pass each is
// scaled to 13 bits or so, which is finer than the bfloat16 that the result ends in, and leaves room for the
// sums in 32. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

inline constexpr float kMostSum = 0x1p31F;
inline constexpr float kMostGradient = 8191;
inline constexpr float kMostActivation = 8192;
static_assert(kBlockViews * kMostGradient * kMostActivation < kMostSum);
// Keeps a scale finite, and the product of two of them too.
inline constexpr float kLeastRange = 0x1p-48F;

// Of a number that fits 16 bits once scaled. They are the low ones of each word.
HWY_INLINE Words scale_to_integers(Vector value, float scale) {
    return hn::BitCast(kWordTag, hn::MulAdd(value, splat(scale), splat(kUnitInLastPlace)));
}

HWY_INLINE float largest_of(std::span<const float> values) {
    Vector largest = splat(kLeastRange);
    for (size_t index = 0; index < values.size(); index += kLanes) {
        largest = hn::Max(largest, hn::Abs(load(&values[index])));
    }
    return hn::ReduceMax(kTag, largest);
}

// The forward pass's weights, paired as the columns of a packed row are.
inline void pair_inputs(const MatrixSet& set, const float* transposed, float scale, Packed* pairs) {
    const size_t half = set.transposed_size() / 2;
    for (size_t index = 0; index < half; index += kLanes) {
        const Shorts pair = round_pair(load(transposed + index), load(transposed + half + index), scale);
        store(hn::BitCast(kWordTag, pair), pairs + index);
    }
}

// An odd last output goes with itself, since the gradient beside it is zero.
inline float pair_outputs(const MatrixSet& set, const float* weights, Packed* pairs) {
    Vector most_sum = splat(kLeastRange);
    for (size_t input = 0; input < set.padded_inputs; input += kLanes) {
        Vector sum = hn::Zero(kTag);
        for (size_t output = 0; output < set.outputs; ++output) {
            sum = hn::Add(sum, hn::Abs(load(weights + output * set.padded_inputs + input)));
        }
        most_sum = hn::Max(most_sum, sum);
    }
    const float room = kMostSum / kMostGradient - static_cast<float>(set.outputs);  // Each may round up.
    const float scale =
        std::min(std::numeric_limits<int16_t>::max() / largest_of({weights, set.matrix_size()}),
                 room / hn::ReduceMax(kTag, most_sum));
    for (size_t output = 0; output < set.outputs; output += 2) {
        const float* low = weights + output * set.padded_inputs;
        const float* high = weights + std::min(output + 1, set.outputs - 1) * set.padded_inputs;
        for (size_t input = 0; input < set.padded_inputs; input += kLanes) {
            store(pair_up(scale_to_integers(load(high + input), scale),
                          scale_to_integers(load(low + input), scale)),
                  pairs + output / 2 * set.padded_inputs + input);
        }
    }
    return 1 / scale;
}

using NarrowTag = hn::Rebind<int16_t, Tag>;

// Each position's gradients have a unit of their own, which this returns.
HWY_INLINE float make_integers(std::span<const float> gradients, int16_t* own, int16_t* other) {
    const float unit = largest_of(gradients) / kMostGradient;
    for (size_t output = 0; output < gradients.size(); output += kLanes) {
        const auto integers =
            hn::DemoteTo(NarrowTag(), hn::NearestInt(hn::Mul(load(&gradients[output]), splat(1 / unit))));
        hn::Store(integers, NarrowTag(), own + output);
        hn::Store(integers, NarrowTag(), other + output);
    }
    return unit;
}

// Makes each two views' gradients one row. An odd last view goes with zeros.
inline void pair_views(const int16_t* gradients, size_t views, size_t width, Packed* pairs) {
    const auto words_at = [gradients](size_t index) HWY_ATTR {
        return hn::BitCast(kWordTag, hn::PromoteTo(kIntTag, hn::Load(NarrowTag(), gradients + index)));
    };
    for (size_t view = 0; view < views; view += 2) {
        for (size_t output = 0; output < width; output += kLanes) {
            const size_t low = view * width + output;
            prefetch_line(gradients + low + kBlockViews * width);
            prefetch_line(gradients + low + (kBlockViews + 1) * width);
            store(pair_up(view + 1 < views ? words_at(low + width) : hn::Zero(kWordTag), words_at(low)),
                  pairs + view / 2 * width + output);
        }
    }
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
