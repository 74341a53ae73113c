// The language of formulas that are written once, over a type `Real`: a float, also as a GPU's lane; a
// double; the SIMD vector of real-inl.h; or libtorch's tensor, whose names for the functions these are.
//
// A formula is inlined into its caller, and so takes on that one's instruction set. A lambda would not.
#pragma once

#include <cmath>
#include <concepts>
#include <type_traits>

#ifdef __CUDACC__
#define PLYLINE_FORMULA __host__ __device__ __forceinline__
#else
#define PLYLINE_FORMULA [[gnu::always_inline]] inline
#endif

namespace plyline {

// NOLINTBEGIN(misc-unused-using-decls): they are for the formulas.
using std::abs;
using std::exp;
using std::floor;
using std::log1p;
using std::pow;
using std::sqrt;
// NOLINTEND(misc-unused-using-decls)

// A function's value, and its derivative by the first argument.
template <typename Real>
struct Differentiated {
    Real value;
    Real derivative;
};

template <typename Left, typename Right, typename Real>
PLYLINE_FORMULA Real mul_add(const Left& left, const Right& right, const Real& addend) {
    return left * right + addend;
}

template <std::floating_point Real>
PLYLINE_FORMULA Real where(bool condition, Real chosen, Real otherwise) {
    return condition ? chosen : otherwise;
}

// A value that is not a number stays so, and a diverged net shows in its loss.
template <std::floating_point Real>
PLYLINE_FORMULA Real clamp_min(Real value, std::type_identity_t<Real> least) {
    return value < least ? least : value;
}

template <std::floating_point Real>
PLYLINE_FORMULA Real clamp_max(Real value, std::type_identity_t<Real> most) {
    return value > most ? most : value;
}

template <typename Real, typename Bound>
PLYLINE_FORMULA Real clamped(const Real& value, const Bound& least, const Bound& most) {
    return clamp_max(clamp_min(value, least), most);
}

}  // namespace plyline
