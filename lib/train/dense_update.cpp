#include "train/dense_update.h"

#include <cmath>

#include "core/error.h"

namespace plyline::train {
namespace {

// The rule in single precision. A copy of it on the stack lets the loops below be vectorised.
struct DenseRule {
    DenseRule(const UpdateRule& rule, float gradient_factor)
        : beta1(static_cast<float>(rule.beta1)),
          beta2(static_cast<float>(rule.beta2)),
          first_share(static_cast<float>(1 - rule.beta1)),
          second_share(static_cast<float>(1 - rule.beta2)),
          epsilon(static_cast<float>(rule.epsilon)),
          decay(static_cast<float>(rule.decay)),
          penalty(static_cast<float>(rule.penalty)),
          rate(static_cast<float>(rule.rate)),
          factor(gradient_factor) {}

    float slope(float gradient, float weight) const { return factor * gradient + penalty * weight; }

    float beta1;
    float beta2;
    float first_share;
    float second_share;
    float epsilon;
    float decay;
    float penalty;
    float rate;
    float factor;
};

template <bool IsAdaptive>
void update_by_moments(const DenseRule rule, const DenseArrays arrays) {
    for (size_t index = 0; index < arrays.weights.size(); ++index) {
        const float weight = arrays.weights[index];
        const float slope = rule.slope(arrays.gradient[index], weight);
        const float first = rule.beta1 * arrays.first_moment[index] + rule.first_share * slope;
        const float second = rule.beta2 * arrays.second_moment[index] + rule.second_share * slope * slope;
        const float move = IsAdaptive ? first / (std::sqrt(second) + rule.epsilon) : first;
        arrays.first_moment[index] = first;
        arrays.second_moment[index] = second;
        arrays.weights[index] = rule.decay * weight - rule.rate * move;
    }
}

void update_by_nesterov(const DenseRule rule, const DenseArrays arrays) {
    for (size_t index = 0; index < arrays.weights.size(); ++index) {
        const float weight = arrays.weights[index];
        const float slope = rule.slope(arrays.gradient[index], weight);
        const float first = rule.beta1 * arrays.first_moment[index] + slope;
        arrays.first_moment[index] = first;
        arrays.weights[index] = weight - rule.rate * (slope + rule.beta1 * first);
    }
}

void update_by_rmsprop(const DenseRule rule, const DenseArrays arrays) {
    for (size_t index = 0; index < arrays.weights.size(); ++index) {
        const float weight = arrays.weights[index];
        const float slope = rule.slope(arrays.gradient[index], weight);
        const float second = rule.beta2 * arrays.second_moment[index] + rule.second_share * slope * slope;
        const float first =
            rule.beta1 * arrays.first_moment[index] + slope / (std::sqrt(second) + rule.epsilon);
        arrays.first_moment[index] = first;
        arrays.second_moment[index] = second;
        arrays.weights[index] = weight - rule.rate * first;
    }
}

void look_ahead(const DenseArrays arrays) {
    for (size_t index = 0; index < arrays.weights.size(); ++index) {
        const float middle = (arrays.weights[index] + arrays.slow_weights[index]) / 2;
        arrays.weights[index] = middle;
        arrays.slow_weights[index] = middle;
    }
}

}  // namespace

DenseArrays DenseArrays::slice(size_t begin, size_t end) const {
    const auto part = [&](auto array) { return array.empty() ? array : array.subspan(begin, end - begin); };
    return {part(weights), part(gradient), part(first_moment), part(second_moment), part(slow_weights)};
}

void require_dense_update(const OptimiserSettings& settings) {
    switch (settings.kind) {
        case OptimiserKind::ranger:
        case OptimiserKind::adamw:
        case OptimiserKind::adam:
        case OptimiserKind::sgd:
        case OptimiserKind::rmsprop:
            return;
        default:
            throw UsageError("--optimizer: this net trains with adam, adamw, ranger, rmsprop or sgd");
    }
}

void update_dense(const UpdateRule& rule, float gradient_factor, const DenseArrays& arrays) {
    const DenseRule dense(rule, gradient_factor);
    if (rule.form == UpdateForm::nesterov) {
        update_by_nesterov(dense, arrays);
    } else if (rule.form == UpdateForm::rmsprop) {
        update_by_rmsprop(dense, arrays);
    } else if (rule.is_adaptive) {
        update_by_moments<true>(dense, arrays);
    } else {
        update_by_moments<false>(dense, arrays);
    }
    if (rule.looks_ahead) {
        look_ahead(arrays);
    }
}

}  // namespace plyline::train
