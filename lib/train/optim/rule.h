// What one step of an optimiser does to one weight. Every back end of every family runs these formulas.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "kernels/formula.h"

namespace plyline::train {

// The arrays that a parameter can have. The optimiser's are those before the gradient.
enum Slot : uint8_t { weights, first_moment, second_moment, slow_weights, other_moment, gradient };
inline constexpr size_t kStateSlots = Slot::gradient;

using SlotSet = uint32_t;  // A bit for each.

template <typename... Slots>
constexpr SlotSet set_of(Slots... slots) {
    return ((1U << slots) | ...);
}

// The ways from a gradient to the direction of a step; see direction(). `given` stays last.
enum class Form : uint8_t { adam, nesterov_adam, momentum, positive_negative, nesterov, rmsprop, given };

constexpr SlotSet moments_of(Form form) {
    switch (form) {
        case Form::adam:
        case Form::nesterov_adam:
        case Form::momentum:
        case Form::rmsprop:
            return set_of(Slot::first_moment, Slot::second_moment);
        case Form::positive_negative:
            return set_of(Slot::first_moment, Slot::second_moment, Slot::other_moment);
        case Form::nesterov:
            return set_of(Slot::first_moment);
        case Form::given:
            break;
    }
    return 0;
}

// One step of one parameter, reduced to a few numbers.
struct Rule {
    Form form = Form::adam;
    bool moves_other = false;  // It is the turn of the second of two first moments.
    float beta1 = 0;
    float first_gain = 0;  // 1 - beta1, before that was rounded.
    float beta2 = 0;
    float second_gain = 0;
    float epsilon = 0;
    float rate = 0;
    float penalty = 0;          // The gradient gains this times the weight.
    float decay = 1;            // The weight is multiplied by this,
    float relative_decay = 0;   // less this over NormEffects::usual_gradient.
    float contrast = 0;         // Of the two first moments, or of the gradient and the one.
    float lookahead_alpha = 0;  // 0 unless the step looks ahead.
    float limit = std::numeric_limits<float>::infinity();

    constexpr SlotSet reads() const {
        return set_of(Slot::weights) | moments_of(form) |
               (lookahead_alpha != 0 ? set_of(Slot::slow_weights) : 0);
    }
    constexpr SlotSet writes() const {
        return reads() & ~set_of(form == Form::positive_negative && moves_other ? Slot::first_moment
                                                                                : Slot::other_moment);
    }
};

// What a step takes from the whole gradient.
template <typename Real>
struct NormEffects {
    Real gradient_scale;
    Real usual_gradient;  // The root of the mean second moment of all the weights.
};

struct NormRule {
    float clip_norm = std::numeric_limits<float>::infinity();
    float beta2 = 0;
    float gain = 0;             // 1 - beta2, over the number of weights.
    float root_correction = 1;  // Of a young second moment.
    float epsilon = 1;
};

// The mean second moment follows from the gradients' norms, with no pass of its own.
template <typename Real>
PLYLINE_FORMULA NormEffects<Real> accept_norm(const NormRule& rule, const Real& norm,
                                              Real& mean_second_moment) {
    const Real scale = 1.0F / clamp_min(norm / rule.clip_norm, 1.0F);
    const Real clipped = scale * norm;
    mean_second_moment = mul_add(rule.beta2, mean_second_moment, rule.gain * clipped * clipped);
    return {scale, clamp_min(sqrt(mean_second_moment) / rule.root_correction, rule.epsilon)};
}

// By slot. Only those that the rule reads need be set.
template <typename Real>
using WeightState = std::array<Real, kStateSlots>;

// These two move a moment, and return it or its root.
template <typename Real>
PLYLINE_FORMULA Real move_first(const Rule& rule, Real& first, const Real& gradient) {
    first = mul_add(rule.beta1, first, rule.first_gain * gradient);
    return first;
}

template <typename Real>
PLYLINE_FORMULA Real move_second(const Rule& rule, Real& second, const Real& gradient) {
    second = mul_add(rule.beta2, second, rule.second_gain * gradient * gradient);
    return sqrt(second) + rule.epsilon;
}

template <typename Real>
PLYLINE_FORMULA Real positive_negative(const Rule& rule, Real& moving, const Real& resting,
                                       const Real& gradient) {
    const Real moved = move_first(rule, moving, gradient);
    return mul_add(rule.contrast, moved - resting, moved);
}

// Moves the moments, and returns what the learning rate multiplies.
template <typename Real>
PLYLINE_FORMULA Real direction(const Rule& rule, WeightState<Real>& state, const Real& gradient) {
    Real& first = state[Slot::first_moment];
    Real& second = state[Slot::second_moment];
    Real& other = state[Slot::other_moment];
    switch (rule.form) {
        case Form::adam:
            return move_first(rule, first, gradient) / move_second(rule, second, gradient);
        case Form::nesterov_adam:
            move_first(rule, first, gradient);
            return mul_add(rule.contrast, gradient - first, first) / move_second(rule, second, gradient);
        case Form::momentum:
            move_second(rule, second, gradient);
            return move_first(rule, first, gradient);
        case Form::positive_negative:
            return (rule.moves_other ? positive_negative(rule, other, first, gradient)
                                     : positive_negative(rule, first, other, gradient)) /
                   move_second(rule, second, gradient);
        case Form::nesterov:
            first = mul_add(rule.beta1, first, gradient);
            return mul_add(rule.beta1, first, gradient);
        case Form::rmsprop:
            first = mul_add(rule.beta1, first, gradient / move_second(rule, second, gradient));
            return first;
        case Form::given:  // A MatrixRule has put it in the gradient's place.
            break;
    }
    return gradient;
}

// The whole step: clipping, decay, the rule, lookahead, and the limit, which holds for the weight plus
// `addend`.
template <typename Real, typename Scalar, typename Addend>
PLYLINE_FORMULA void take_step(const Rule& rule, const NormEffects<Scalar>& norm, WeightState<Real>& state,
                               const Real& raw_gradient, const Addend& addend) {
    Real& weight = state[Slot::weights];
    Real& slow = state[Slot::slow_weights];
    Real gradient = rule.form == Form::given ? raw_gradient : raw_gradient * norm.gradient_scale;
    if (rule.penalty != 0) {
        gradient = mul_add(rule.penalty, weight, gradient);
    }
    const Real decayed = rule.relative_decay == 0
                             ? rule.decay * weight
                             : (rule.decay - rule.relative_decay / norm.usual_gradient) * weight;
    weight = mul_add(-rule.rate, direction(rule, state, gradient), decayed);
    if (rule.lookahead_alpha != 0) {
        weight = mul_add(rule.lookahead_alpha, weight - slow, slow);
    }
    weight = clamped(weight, -rule.limit - addend, rule.limit - addend);
    if (rule.lookahead_alpha != 0) {
        slow = weight;
    }
}

}  // namespace plyline::train
