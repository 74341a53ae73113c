// The transformer's sums in the engine's own 16-bit integers, for quantisation-aware training. They are
// exact, and take half the loads and additions that floats do. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

using ShortTag = hn::Repartition<int16_t, Tag>;
inline constexpr ShortTag kShortTag;
inline constexpr size_t kShortLanes = 2 * kLanes;

// A tile's whole row, in registers.
using WholeSums = std::array<hn::Vec<ShortTag>, kTileWidth / kShortLanes>;

// Rounds half to even, and saturates.
template <typename Whole>
HWY_INLINE void store_rounded(Vector value, float scale, Whole* target) {
    const hn::Rebind<Whole, Tag> tag;
    hn::Store(hn::DemoteTo(tag, hn::NearestInt(hn::Mul(value, splat(scale)))), tag, target);
}

template <typename Whole>
HWY_INLINE void round_row(const float* row, float scale, Whole* target) {
    for (size_t column = 0; column < kTileWidth; column += kLanes) {
        store_rounded(load(row + column), scale, target + column);
    }
}

HWY_INLINE hn::Vec<ShortTag> load_whole(const int16_t* source) {
    return hn::Load(kShortTag, source);
}

HWY_INLINE hn::Vec<ShortTag> load_whole(const int8_t* source) {
    return hn::PromoteTo(kShortTag, hn::Load(hn::Rebind<int8_t, ShortTag>(), source));
}

HWY_INLINE void load_whole_row(const int16_t* row, WholeSums& sums) {
    HWY_UNROLL(16)
    for (size_t index = 0; index < sums.size(); ++index) {
        sums[index] = load_whole(row + index * kShortLanes);
    }
}

template <typename Whole>
HWY_INLINE void add_whole_row(const Whole* row, WholeSums& sums) {
    HWY_UNROLL(16)
    for (size_t index = 0; index < sums.size(); ++index) {
        sums[index] = hn::SaturatedAdd(sums[index], load_whole(row + index * kShortLanes));
    }
}

HWY_INLINE void store_as_floats(const WholeSums& sums, float unit, float* row) {
    const hn::RebindToSigned<Tag> tag;
    HWY_UNROLL(16)
    for (size_t index = 0; index < sums.size(); ++index) {
        float* target = row + index * kShortLanes;
        store(hn::Mul(hn::ConvertTo(kTag, hn::PromoteLowerTo(tag, sums[index])), splat(unit)), target);
        store(hn::Mul(hn::ConvertTo(kTag, hn::PromoteUpperTo(tag, sums[index])), splat(unit)),
              target + kLanes);
    }
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
