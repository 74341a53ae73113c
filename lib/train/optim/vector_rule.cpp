#include "train/optim/vector_rule.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/optim/vector_rule.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "kernels/real-inl.h"
#include "train/optim/vector_rule-inl.h"

HWY_BEFORE_NAMESPACE();
namespace plyline::train::HWY_NAMESPACE {
namespace {

void update_any_floats(const HostRule& rule, const SlotArrays& arrays, std::span<const float> gradient,
                       const float* addends) {
    const size_t rest = gradient.size() % kRealLanes;
    const size_t most = gradient.size() - rest;
    addends ? update_lanes(rule, arrays, 0, gradient.first(most), addends, kRealLanes)
            : kernel_for<UpdateVectors>(rule.form)(rule, arrays, 0, gradient.first(most));
    update_lanes(rule, arrays, most, gradient.last(rest), addends ? addends + most : nullptr, rest);
}

double sum_any_squares(std::span<const float> values) {
    Real squares = 0;
    for (size_t index = 0; index < values.size(); index += kRealLanes) {
        const Real value = load_lanes(&values[index], std::min(kRealLanes, values.size() - index));
        squares = mul_add(value, value, squares);
    }
    return hn::ReduceSum(RealTag(), squares.vector);
}

}  // namespace
}  // namespace plyline::train::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plyline::train {

HWY_EXPORT(update_any_floats);
HWY_EXPORT(sum_any_squares);

void update_floats(const HostRule& rule, const SlotArrays& arrays, std::span<const float> gradient,
                   const float* addends) {
    HWY_DYNAMIC_DISPATCH(update_any_floats)(rule, arrays, gradient, addends);
}

double sum_of_squares(std::span<const float> values) {
    return HWY_DYNAMIC_DISPATCH(sum_any_squares)(values);
}

}  // namespace plyline::train
#endif
