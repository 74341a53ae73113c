// The optimisers' settings, and each step of theirs reduced to a few numbers that any back end can apply.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/command.h"
#include "core/options.h"

namespace plyline::train {

enum class OptimiserKind { ranger, adamw, adam, sgd, rmsprop, ranger_lite };

struct OptimiserSettings {
    OptimiserKind kind = OptimiserKind::ranger;
    double beta1 = 0.9;  // For sgd and rmsprop, the momentum.
    double beta2 = 0.999;
    double epsilon = 1e-8;
    double weight_decay = 0;
    bool corrects_bias = true;  // Adam and AdamW only: PyTorch's do, bullet's does not.
    double clip_norm = 0;       // The most that the whole gradient's L2 norm may be; 0 for no limit.

    // RangerLite's alone.
    uint64_t lookahead_steps = 5;
    double lookahead_alpha = 0.5;
    double pnm_momentum = 1;

    bool is_ranger_lite() const { return kind == OptimiserKind::ranger_lite; }
    bool has_slow_weights() const { return kind == OptimiserKind::ranger || is_ranger_lite(); }
    bool has_second_moment() const { return kind != OptimiserKind::sgd; }
};

std::vector<Flag> optimiser_flags();
OptimiserSettings parse_optimiser_settings(const Options& options);

enum class UpdateForm { moments, nesterov, rmsprop, alternating };

// For each weight w with first moment m and second moment v, and with g its gradient plus penalty w:
// nesterov:
//     m = beta1 m + g
//     w = w - rate (g + beta1 m)
// rmsprop:
//     v = beta2 v + (1 - beta2) g^2
//     m = beta1 m + g / (sqrt(v) + epsilon)
//     w = w - rate m
// moments:
//     m = beta1 m + (1 - beta1) g
//     v = beta2 v + (1 - beta2) g^2
//     w = decay w - rate m / (sqrt(v) + epsilon)        or, unless is_adaptive, decay w - rate m
//     if looks_ahead: w = slow = (w + slow) / 2
// alternating, in which two first moments take turns to be m while the other rests as n:
//     m and v as for moments
//     w = decay w - rate (m + contrast (m - n)) / (sqrt(v) + epsilon)
//     if looks_ahead: w = slow = slow + lookahead_alpha (w - slow)
struct UpdateRule {
    double beta1 = 0;
    double beta2 = 0;
    double epsilon = 0;
    double decay = 1;
    double rate = 0;
    bool is_adaptive = true;
    bool looks_ahead = false;
    UpdateForm form = UpdateForm::moments;
    double penalty = 0;
    double contrast = 0;
    double lookahead_alpha = 0.5;
    bool moves_other = false;  // It is the turn of the second of the two first moments.
};

// `step` counts from 1. RangerLite's decay needs the mean of v over all the weights, this step included.
UpdateRule update_rule(const OptimiserSettings& settings, uint64_t step, double learning_rate,
                       double mean_second_moment = 0);

// What to multiply a gradient of this norm by.
double clipping_factor(const OptimiserSettings& settings, double norm);

}  // namespace plyline::train
