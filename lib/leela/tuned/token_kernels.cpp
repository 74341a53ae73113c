#include "leela/tuned/token_kernels.h"

#include <cmath>
#include <limits>

#include "kernels/formula.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "leela/tuned/token_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "kernels/real-inl.h"

HWY_BEFORE_NAMESPACE();
namespace plyline::leela::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::HWY_NAMESPACE::kRealLanes;
using kernels::HWY_NAMESPACE::Real;
using kernels::HWY_NAMESPACE::RealTag;

// Beyond this the curves are straight to float32's precision, and no exponential overflows or is subnormal.
constexpr float kStraightFrom = 20;
constexpr float kVanishedAt = -60;

template <Activation kActivation>
HWY_INLINE Differentiated<Real> curve(const Real& x) {
    if constexpr (kActivation == Activation::squared_relu) {
        const Real positive = clamp_min(x, 0);
        return {positive * positive, 2 * positive};
    }
    const Real power = exp(clamp_max(clamp_min(x, kVanishedAt), kStraightFrom));
    if constexpr (kActivation == Activation::swish) {
        const Real rest = 1 / (1 + power);
        const Real gate = power * rest;
        return {x * gate, mul_add(x * gate, rest, gate)};
    }
    // tanh(ln(1 + p)) = n / (n + 2), where n = p (p + 2).
    const Real numerator = power * (power + 2);
    const Real reciprocal = 1 / (numerator + 2);
    const Real gate = numerator * reciprocal;
    return {x * gate, mul_add(4 * x * (power * reciprocal), (power + 1) * reciprocal, gate)};
}

HWY_INLINE Real load(const float* values, size_t count = kRealLanes) {
    return count >= kRealLanes ? hn::LoadU(RealTag(), values) : hn::LoadN(RealTag(), values, count);
}

HWY_INLINE void store(const Real& value, float* place, size_t count = kRealLanes) {
    count >= kRealLanes ? hn::StoreU(value.vector, RealTag(), place)
                        : hn::StoreN(value.vector, RealTag(), place, count);
}

template <Activation kActivation>
void activate_all(std::span<const float> sums, float* values, float* derivatives) {
    for (size_t index = 0; index < sums.size(); index += kRealLanes) {
        const size_t count = sums.size() - index;
        const Differentiated<Real> result = curve<kActivation>(load(&sums[index], count));
        store(result.value, values + index, count);
        if (derivatives) {
            store(result.derivative, derivatives + index, count);
        }
    }
}

void activate(Activation activation, std::span<const float> sums, float* values, float* derivatives) {
    if (activation == Activation::mish) {
        activate_all<Activation::mish>(sums, values, derivatives);
    } else if (activation == Activation::swish) {
        activate_all<Activation::swish>(sums, values, derivatives);
    } else {
        activate_all<Activation::squared_relu>(sums, values, derivatives);
    }
}

void softmax(float* logits, float scale, const float* bias) {
    for (size_t start = 0; start < kAttentionLogits; start += kAttentionSide) {
        const size_t end = start + kAttentionSide;
        Real largest = -std::numeric_limits<float>::infinity();
        for (size_t index = start; index < end; index += kRealLanes) {
            const Real logit = mul_add(scale, load(logits + index), bias ? load(bias + index) : Real(0));
            largest = clamp_min(logit, largest);
            store(logit, logits + index);
        }
        largest = hn::MaxOfLanes(RealTag(), largest.vector);
        Real total = 0;
        for (size_t index = start; index < end; index += kRealLanes) {
            const Real power = exp(clamp_min(load(logits + index) - largest, kVanishedAt));
            total = total + power;
            store(power, logits + index);
        }
        const Real share = 1 / Real(hn::SumOfLanes(RealTag(), total.vector));
        for (size_t index = start; index < end; index += kRealLanes) {
            store(share * load(logits + index), logits + index);
        }
    }
}

void softmax_gradient(const float* chances, float scale, float* gradient, float* bias_gradient) {
    for (size_t start = 0; start < kAttentionLogits; start += kAttentionSide) {
        const size_t end = start + kAttentionSide;
        Real mean = 0;
        for (size_t index = start; index < end; index += kRealLanes) {
            mean = mul_add(load(chances + index), load(gradient + index), mean);
        }
        mean = hn::SumOfLanes(RealTag(), mean.vector);
        for (size_t index = start; index < end; index += kRealLanes) {
            const Real at_logit = load(chances + index) * (load(gradient + index) - mean);
            store(scale * at_logit, gradient + index);
            if (bias_gradient) {
                store(at_logit, bias_gradient + index);
            }
        }
    }
}

HWY_INLINE float mean_of(const Real& sums, size_t count) {
    return hn::ReduceSum(RealTag(), sums.vector) / static_cast<float>(count);
}

float norm(const NormRow& row, const float* input, const float* branch, float* normalised, float* result) {
    Real sums = 0;
    for (size_t index = 0; index < row.width; index += kRealLanes) {
        const Real sum = mul_add(row.alpha, load(branch + index), load(input + index));
        sums = sums + sum;
        store(sum, normalised + index);
    }
    const float mean = mean_of(sums, row.width);
    Real squares = 0;
    for (size_t index = 0; index < row.width; index += kRealLanes) {
        const Real centred = load(normalised + index) - mean;
        squares = mul_add(centred, centred, squares);
    }
    const float gain = 1 / std::sqrt(mean_of(squares, row.width) + row.epsilon);
    for (size_t index = 0; index < row.width; index += kRealLanes) {
        const Real unit = (load(normalised + index) - mean) * gain;
        store(unit, normalised + index);
        store(mul_add(unit, load(row.scale + index), load(row.shift + index)), result + index);
    }
    return gain;
}

void norm_gradient(const NormRow& row, const float* gradient, const float* normalised, float gain,
                   float* at_input, float* at_branch, float* sums) {
    Real scaled_sums = 0;
    Real product_sums = 0;
    for (size_t index = 0; index < row.width; index += kRealLanes) {
        const Real at_result = load(gradient + index);
        const Real at_scale = at_result * load(normalised + index);
        scaled_sums = mul_add(at_result, load(row.scale + index), scaled_sums);
        product_sums = mul_add(at_scale, load(row.scale + index), product_sums);
        store(load(sums + index) + at_scale, sums + index);
        store(load(sums + row.width + index) + at_result, sums + row.width + index);
    }
    const float mean = mean_of(scaled_sums, row.width);
    const float along_row = mean_of(product_sums, row.width);
    for (size_t index = 0; index < row.width; index += kRealLanes) {
        const Real at_sum = gain * (load(gradient + index) * load(row.scale + index) -
                                    mul_add(along_row, load(normalised + index), Real(mean)));
        store(at_sum, at_input + index);
        store(row.alpha * at_sum, at_branch + index);
    }
}

const TokenKernels* target_token_kernels() {
    static const TokenKernels kernels = {activate, softmax, softmax_gradient, norm, norm_gradient};
    return &kernels;
}

}  // namespace
}  // namespace plyline::leela::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plyline::leela {

HWY_EXPORT(target_token_kernels);

const TokenKernels& token_kernels() {
    return *HWY_DYNAMIC_DISPATCH(target_token_kernels)();
}

}  // namespace plyline::leela
#endif
