// Every loss that an NNUE trains on, with its derivative and its flags.
#pragma once

#include <numbers>
#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "kernels/formula.h"

namespace plyline::nnue {

// Q is the expected result by the net's score, P that by the data's, r the game's result in {0, 1/2, 1}, and
// T = lambda P + (1 - lambda) r.
enum class LossKind {
    power,          // |T - Q|^exponent
    cross_entropy,  // lambda KL(P || Q) + (1 - lambda) KL(r || Q)
    squared,        // (T - Q)^2
    lopsided,       // The same, and more where Q > T.
};

// The expected result of a score v. For the power loss it is (1 + sig((v - offset) / scale) -
// sig((-v - offset) / scale)) / 2, and for the others sig(v / scale).
struct ScoreMapping {
    float offset = 0;
    float scale = 1;
};

// A mate or tablebase win in n plies counts as a score of base + scale decay^n.
struct MateMapping {
    static constexpr int kMate = 32000;
    static constexpr int kLeastMate = kMate - 245;

    double base = 0;  // 0 leaves such scores as they are.
    double scale = 4000;
    double decay = 0.85;

    float operator()(int16_t score) const {
        const bool is_mate = score >= kLeastMate || score <= -kLeastMate;
        return is_mate && base > 0 ? mapped(score) : static_cast<float>(score);
    }
    float mapped(int16_t score) const;
};

struct LossSettings {
    LossKind kind = LossKind::power;
    ScoreMapping net;
    ScoreMapping data;
    MateMapping mates;
    float exponent = 2.5;
    float asymmetry = 0;       // The loss is 1 + this times as large where Q > T,
    float draw_asymmetry = 0;  // and this times 1 - |2 T - 1| more.
    // The batch's mean weighs a position by 1 + boost ((P - 1/2)^2 P (1 - P))^boost_exponent.
    double boost = 0;
    double boost_exponent = 0.5;
    // What a regulariser adds to the gradient by the mean of all the feature transformer's activations.
    float activation_gradient = 0;
};

// What the data says of a position.
template <typename Real>
struct Targets {
    Real score;  // With mates mapped.
    Real points;
    Real lambda;

    PLYLINE_FORMULA Real mix(const Real& from_score, const Real& from_result) const {
        return mul_add(lambda, from_score, (1 - lambda) * from_result);
    }
};

template <typename Real>
PLYLINE_FORMULA Differentiated<Real> sigmoid(const Real& score, float scale) {
    const Real small = exp(abs(score) * (-1 / scale));
    const Real upper = 1 / (1 + small);
    const Real lower = small * upper;
    return {where(score < 0, lower, upper), upper * lower * (1 / scale)};
}

template <typename Real>
PLYLINE_FORMULA Differentiated<Real> expected_points(const Real& score, ScoreMapping mapping) {
    const Differentiated<Real> win = sigmoid(score - mapping.offset, mapping.scale);
    const Differentiated<Real> defeat = sigmoid(-mapping.offset - score, mapping.scale);
    return {mul_add(0.5F, win.value - defeat.value, Real(0.5F)), 0.5F * (win.derivative + defeat.derivative)};
}

// Of `target` against sigmoid(score / scale).
template <typename Real>
PLYLINE_FORMULA Real cross_entropy(const Real& score, float scale, const Real& target) {
    const Real logit = score * (1 / scale);
    return mul_add(-target, logit, clamp_min(logit, 0)) + log1p(exp(-abs(logit)));
}

template <typename Real>
PLYLINE_FORMULA Differentiated<Real> power_loss(const LossSettings& loss, const Real& predicted,
                                                const Targets<Real>& targets) {
    const Differentiated<Real> expected = expected_points(predicted, loss.net);
    const Real error =
        expected.value - targets.mix(expected_points(targets.score, loss.data).value, targets.points);
    const Real power =
        where(error > 0, Real(1 + loss.asymmetry), Real(-1)) * pow(abs(error), loss.exponent - 1);
    return {power * error, loss.exponent * power * expected.derivative};
}

// With the derivative by the net's score.
template <typename Real>
PLYLINE_FORMULA Differentiated<Real> loss_of(const LossSettings& loss, const Real& predicted,
                                             const Targets<Real>& targets) {
    if (loss.kind == LossKind::power) {
        return power_loss(loss, predicted, targets);
    }
    const Differentiated<Real> expected = sigmoid(predicted, loss.net.scale);
    const Real teacher = sigmoid(targets.score, loss.data.scale).value;
    const Real target = targets.mix(teacher, targets.points);
    const Real error = expected.value - target;
    switch (loss.kind) {
        case LossKind::cross_entropy: {
            constexpr float kEntropyOfADraw = std::numbers::ln2_v<float>;
            const Real entropy = targets.mix(cross_entropy(targets.score, loss.data.scale, teacher),
                                             where(targets.points == 0.5F, Real(kEntropyOfADraw), Real(0)));
            return {cross_entropy(predicted, loss.net.scale, target) - entropy, error * (1 / loss.net.scale)};
        }
        case LossKind::lopsided: {
            const Real gain = where(
                error > 0, 1 + loss.asymmetry + loss.draw_asymmetry * (1 - abs(2 * target - 1)), Real(1));
            return {gain * error * error, 2 * gain * error * expected.derivative};
        }
        case LossKind::power:
        case LossKind::squared:
            break;
    }
    return {error * error, 2 * error * expected.derivative};
}

// The weight in the batch's mean of a position, by the 16 bits of its score in the data. Empty if all are 1.
std::vector<float> position_weights(const LossSettings& settings);

std::vector<Flag> loss_flags();
// `sigmoid_scale` is the squared loss's default.
LossSettings parse_loss_settings(const Options& options, float sigmoid_scale);

}  // namespace plyline::nnue
