// The vector type of one instruction set, and strips of them. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using kernels::HWY_NAMESPACE::Real;
using Tag = kernels::HWY_NAMESPACE::RealTag;
using Vector = hn::Vec<Tag>;
inline constexpr Tag kTag;
inline constexpr size_t kLanes = hn::MaxLanes(kTag);

// Part of a tile's row, held in registers: enough independent sums to hide an addition's latency. It has the
// same columns of each half of the row, and the next strip starts kStripStep columns on.
inline constexpr size_t kStripVectors = 8;
inline constexpr size_t kHalfStrip = kStripVectors / 2;
inline constexpr size_t kStripStep = kHalfStrip * kLanes;
using Strip = std::array<Vector, kStripVectors>;

HWY_INLINE size_t column_of(size_t vector) {
    return vector % kHalfStrip * kLanes + vector / kHalfStrip * kHalfTile;
}

HWY_INLINE Vector splat(float value) {
    return hn::Set(kTag, value);
}

HWY_INLINE Vector load(const float* source) {
    return hn::Load(kTag, source);
}

HWY_INLINE void store(Vector value, float* target) {
    hn::Store(value, kTag, target);
}

HWY_INLINE Vector clamp(Vector value, Vector least, Vector most) {
    return clamped<Real, Real>(value, least, most).vector;
}

HWY_INLINE Vector clip(Vector value, float ceiling) {
    return clamp(value, hn::Zero(kTag), splat(ceiling));
}

HWY_INLINE hn::Mask<Tag> lanes_below(size_t count, size_t start) {
    return hn::FirstN(kTag, count > start ? count - start : 0);
}

HWY_INLINE void zero_strip(Strip& strip) {
    HWY_UNROLL(8)
    for (Vector& vector : strip) {
        vector = hn::Zero(kTag);
    }
}

HWY_INLINE void load_strip(const float* source, Strip& strip) {
    HWY_UNROLL(8)
    for (size_t index = 0; index < kStripVectors; ++index) {
        strip[index] = load(source + column_of(index));
    }
}

HWY_INLINE void add_to_strip(const float* source, Strip& strip) {
    HWY_UNROLL(8)
    for (size_t index = 0; index < kStripVectors; ++index) {
        strip[index] = hn::Add(strip[index], load(source + column_of(index)));
    }
}

HWY_INLINE void store_strip(const Strip& strip, float* target) {
    HWY_UNROLL(8)
    for (size_t index = 0; index < kStripVectors; ++index) {
        store(strip[index], target + column_of(index));
    }
}

HWY_INLINE void add_strip_to(const Strip& strip, float* target) {
    HWY_UNROLL(8)
    for (size_t index = 0; index < kStripVectors; ++index) {
        store(hn::Add(strip[index], load(target + column_of(index))), target + column_of(index));
    }
}

// Adds `rows` rows, `stride` apart, to `sum`.
inline void add_rows(const float* matrix, size_t rows, size_t stride, std::span<float> sum) {
    for (size_t column = 0; column < sum.size(); column += kLanes) {
        Vector total = load(&sum[column]);
        for (size_t row = 0; row < rows; ++row) {
            total = hn::Add(total, load(matrix + row * stride + column));
        }
        store(total, &sum[column]);
    }
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
