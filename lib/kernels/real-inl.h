// The SIMD vector as a `Real` of formula.h. It has no include guard, since each instruction set needs its own
// copy. Nothing here is HWY_INLINE, which a formula could not call before it is inlined itself.

HWY_BEFORE_NAMESPACE();
namespace plyline::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// At most a cache line.
using RealTag = hn::CappedTag<float, 16>;
inline constexpr size_t kRealLanes = hn::MaxLanes(RealTag());

struct Real {
    Real(hn::Vec<RealTag> lanes) : vector(lanes) {}
    Real(float value = 0) : vector(hn::Set(RealTag(), value)) {}

    hn::Vec<RealTag> vector;
};

// clang-format off
inline Real operator+(const Real& one, const Real& other) { return hn::Add(one.vector, other.vector); }
inline Real operator-(const Real& one, const Real& other) { return hn::Sub(one.vector, other.vector); }
inline Real operator*(const Real& one, const Real& other) { return hn::Mul(one.vector, other.vector); }
inline Real operator/(const Real& one, const Real& other) { return hn::Div(one.vector, other.vector); }
inline Real operator-(const Real& value) { return hn::Neg(value.vector); }
inline Real abs(const Real& value) { return hn::Abs(value.vector); }
inline Real floor(const Real& value) { return hn::Floor(value.vector); }
inline Real sqrt(const Real& value) { return hn::Sqrt(value.vector); }
inline Real exp(const Real& value) { return hn::Exp(RealTag(), value.vector); }
inline Real log1p(const Real& value) { return hn::Log1p(RealTag(), value.vector); }
// In this order of operands, x86 lets a NaN through.
inline Real clamp_min(const Real& value, const Real& least) { return hn::Max(least.vector, value.vector); }
inline Real clamp_max(const Real& value, const Real& most) { return hn::Min(most.vector, value.vector); }

struct Condition { hn::Mask<RealTag> mask; };
inline Condition operator<(const Real& one, const Real& other) { return {hn::Lt(one.vector, other.vector)}; }
inline Condition operator>(const Real& one, const Real& other) { return other < one; }
inline Condition operator==(const Real& one, const Real& other) { return {hn::Eq(one.vector, other.vector)}; }
// clang-format on

inline Real where(const Condition& condition, const Real& chosen, const Real& otherwise) {
    return hn::IfThenElse(condition.mask, chosen.vector, otherwise.vector);
}

template <typename Left, typename Right>
inline Real mul_add(const Left& left, const Right& right, const Real& addend) {
    return hn::MulAdd(Real(left).vector, Real(right).vector, addend.vector);
}

// Of a value that is not negative.
inline Real pow(const Real& value, float exponent) {
    const Real positive = clamp_min(value, std::numeric_limits<float>::min());
    return exponent == 1.5F ? value * sqrt(value) : exp(exponent * Real(hn::Log(RealTag(), positive.vector)));
}

}  // namespace plyline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
