// The optimisers' settings, and each step of theirs reduced to a few numbers that any back end can apply.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/command.h"
#include "core/options.h"

namespace plyline::train {

enum class OptimiserKind { ranger, adamw };

struct OptimiserSettings {
    OptimiserKind kind = OptimiserKind::ranger;
    double beta1 = 0.9;
    double beta2 = 0.999;
    double epsilon = 1e-8;
    double weight_decay = 0;
    bool corrects_bias = true;  // AdamW only: PyTorch's does, bullet's does not.
    double clip_norm = 0;       // The most that the whole gradient's L2 norm may be; 0 for no limit.

    bool has_slow_weights() const { return kind == OptimiserKind::ranger; }
};

std::vector<Flag> optimiser_flags();
OptimiserSettings parse_optimiser_settings(const Options& options);

// For each weight w with gradient g, first moment m and second moment v:
//     m = beta1 m + (1 - beta1) g
//     v = beta2 v + (1 - beta2) g^2
//     w = decay w - rate m / (sqrt(v) + epsilon)        or, unless is_adaptive, decay w - rate m
//     if looks_ahead: w = slow = (w + slow) / 2
struct UpdateRule {
    double beta1 = 0;
    double beta2 = 0;
    double epsilon = 0;
    double decay = 1;
    double rate = 0;
    bool is_adaptive = true;
    bool looks_ahead = false;
};

// `step` counts from 1.
UpdateRule update_rule(const OptimiserSettings& settings, uint64_t step, double learning_rate);

// What to multiply a gradient of this norm by.
double clipping_factor(const OptimiserSettings& settings, double norm);

}  // namespace plyline::train
