// The transformer's sums in 16-bit integers, as an engine has them. They are exact, and take half the loads
// and additions that floats do. Columns are paired as in a packed row. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

inline constexpr size_t kShortLanes = 2 * kLanes;
inline constexpr float kUnitInLastPlace = 0x1.8p23F;  // A sum with this has the integer in its low bits.

// A tile's whole row, in registers.
using IntegerSums = std::array<Shorts, kTileWidth / kShortLanes>;

// Of the integers in each word's low bits.
HWY_INLINE Words pair_up(Words high, Words low) {
    return hn::BitCast(kWordTag, join_halves(hn::ShiftLeft<16>(high), low));
}

// Rounds half to even, and saturates.
HWY_INLINE Shorts round_pair(Vector high, Vector low, float scale) {
    const auto rounded = [scale](Vector value) HWY_ATTR {
        const Vector scaled = clamp(hn::Mul(value, splat(scale)), splat(std::numeric_limits<int16_t>::min()),
                                    splat(std::numeric_limits<int16_t>::max()));
        return hn::BitCast(kWordTag, hn::Add(scaled, splat(kUnitInLastPlace)));
    };
    return hn::BitCast(kShortTag, pair_up(rounded(high), rounded(low)));
}

HWY_INLINE void store_integers(Shorts values, int16_t* target) {
    hn::Store(values, kShortTag, target);
}

HWY_INLINE Shorts load_integers(const int16_t* source) {
    return hn::Load(kShortTag, source);
}

HWY_INLINE Shorts round_columns(const float* columns, float scale) {
    return round_pair(load(columns), load(columns + kHalfTile), scale);
}

HWY_INLINE void round_row(const float* row, float scale, int16_t* target) {
    for (size_t column = 0; column < kHalfTile; column += kLanes) {
        store_integers(round_columns(row + column, scale), target + 2 * column);
    }
}

// Two vectors of a row's integers share one: the first is in its high bytes, and the second, plus this, in
// its low ones. So they are summed without a shuffle.
inline constexpr int16_t kLowByteOffset = 128;

HWY_INLINE void round_row(const float* row, float scale, int8_t* target) {
    const auto byte_at = [&](size_t column) HWY_ATTR {
        return hn::Clamp(round_columns(row + column, scale), hn::Set(kShortTag, INT8_MIN),
                         hn::Set(kShortTag, INT8_MAX));
    };
    for (size_t column = 0; column < kHalfTile; column += 2 * kLanes) {
        const Shorts low = hn::Add(byte_at(column + kLanes), hn::Set(kShortTag, kLowByteOffset));
        store_integers(hn::Or(hn::ShiftLeft<8>(byte_at(column)), low),
                       reinterpret_cast<int16_t*>(target) + column);
    }
}

HWY_INLINE void load_integer_row(const int16_t* row, IntegerSums& sums) {
    HWY_UNROLL(16)
    for (size_t index = 0; index < sums.size(); ++index) {
        sums[index] = load_integers(row + index * kShortLanes);
    }
}

HWY_INLINE void add_integer_row(const int16_t* row, IntegerSums& sums) {
    HWY_UNROLL(16)
    for (size_t index = 0; index < sums.size(); ++index) {
        sums[index] = hn::SaturatedAdd(sums[index], load_integers(row + index * kShortLanes));
    }
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
