// The losses that an NNUE trains on, and the mix of score and game result that they aim at.
#pragma once

#include "core/options.h"

namespace plyline::nnue {

// With o the net's score, s the data's, r the result in {0, 1/2, 1} and T = lambda P + (1 - lambda) r:
enum class LossKind {
    power,  // |T - Q|^2.5 with Q = X(o, 340), P = X(s, 380), X(v, d) = (1 + sig((v - 270)/d) - sig((-v -
            // 270)/d))/2
    cross_entropy,  // lambda KL(P || Q) + (1 - lambda) KL(r || Q) with Q = sig(o/361), P = sig(s/361)
    squared,        // (T - Q)^2 with Q = sig(o/400), P = sig(s/400)
};

// The constants of the home trainers: nnue-pytorch of 2022 and of 2021, and bullet.
inline constexpr float kPowerOffset = 270;
inline constexpr float kPowerNetScale = 340;
inline constexpr float kPowerDataScale = 380;
inline constexpr float kCrossEntropyScale = 361;
inline constexpr float kSquaredScale = 400;

struct LossSettings {
    LossKind kind = LossKind::power;
    double start_lambda = 1;
    double end_lambda = 1;

    double lambda_at(double progress) const { return start_lambda + (end_lambda - start_lambda) * progress; }
};

LossSettings parse_loss_settings(const Options& options);

}  // namespace plyline::nnue
