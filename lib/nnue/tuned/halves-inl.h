// bfloat16 storage for the gradients of the transformer's sums, which halves their traffic. They are added up
// in float32. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

using WordTag = hn::RebindToUnsigned<Tag>;
using Words = hn::Vec<WordTag>;
inline constexpr WordTag kWordTag;

using IntTag = hn::RebindToSigned<Tag>;
using Ints = hn::Vec<IntTag>;
inline constexpr IntTag kIntTag;

using ShortTag = hn::Repartition<int16_t, Tag>;
using Shorts = hn::Vec<ShortTag>;
inline constexpr ShortTag kShortTag;

// Two vectors share one of words, so that packing and unpacking need no shuffle.
HWY_INLINE Shorts join_halves(Words high, Words low) {
    return hn::OddEven(hn::BitCast(kShortTag, high), hn::BitCast(kShortTag, low));
}

// The whole word is read as the high number, which saves a quarter of the work of adding it up. So the high
// half is chosen to bring the word nearest to that number. If that is zero the word is subnormal, which is as
// good and which x86 is told to take for zero. Halves that are not `kept` become zero.
HWY_INLINE Words pack(Vector high, Vector low, hn::Mask<ShortTag> kept) {
    const Words half_unit = hn::Set(kWordTag, 0x8000);
    const auto masked = [kept](Shorts halves)
                            HWY_ATTR { return hn::BitCast(kWordTag, hn::IfThenElseZero(kept, halves)); };
    const Words low_bits =
        masked(hn::BitCast(kShortTag, hn::ShiftRight<16>(hn::Add(hn::BitCast(kWordTag, low), half_unit))));
    const Words nearest = hn::Sub(hn::Add(hn::BitCast(kWordTag, high), half_unit), low_bits);
    const auto is_zero = hn::RebindMask(kWordTag, hn::Eq(high, hn::Zero(kTag)));
    return masked(join_halves(hn::IfThenZeroElse(is_zero, nearest), low_bits));
}

HWY_INLINE Vector high_half(Words words) {
    return hn::BitCast(kTag, words);
}

HWY_INLINE Vector low_half(Words words) {
    return hn::BitCast(kTag, hn::ShiftLeft<16>(words));
}

// A packed row of a tile has column c in the high half of word c, and column c + kHalfTile in the low one.
HWY_INLINE Words load(const Packed* source) {
    return hn::Load(kWordTag, source);
}

HWY_INLINE void store(Words words, Packed* target) {
    hn::Store(words, kWordTag, target);
}

// The compiler must not see its value, or it would drop a multiplication by it.
HWY_INLINE Vector hidden_one() {
    auto bits = std::bit_cast<uint32_t>(1.0F);
    asm("" : "+r"(bits));
    return splat(std::bit_cast<float>(bits));
}

// Half of the additions go to the multipliers, which on some CPUs are other units and would stand idle.
HWY_INLINE void add_packed(const Packed* words, Strip& strip) {
    HWY_UNROLL(4)
    for (size_t index = 0; index < kHalfStrip; ++index) {
        const Words pair = load(words + index * kLanes);
        strip[index] = hn::MulAdd(high_half(pair), hidden_one(), strip[index]);
        strip[kHalfStrip + index] = hn::Add(strip[kHalfStrip + index], low_half(pair));
    }
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
