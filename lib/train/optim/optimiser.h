// The optimisers by name, their settings for each group of tensors, and the Rule of each of their steps.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "train/optim/rule.h"

namespace plyline::train {

// Row-major, on the host.
struct MatrixState {
    size_t rows = 0;
    size_t columns = 0;
    std::span<float> gradient;  // Clipped.
    std::span<float> first_moment;
};

// For an optimiser that needs a whole dense matrix: puts the step's direction in the gradient's place.
using MatrixRule = void (*)(const Rule& rule, const MatrixState& matrix);

// One optimiser with its settings.
struct Optimiser {
    std::string_view name;
    // Completes the rule of a step, which counts from 1.
    void (*complete)(const Optimiser& optimiser, double step, double rate, Rule& rule) = nullptr;
    MatrixRule matrix_rule = nullptr;  // With one, the tensors that are not dense matrices take AdamW.
    bool publishes_slow_weights =
        false;  // Those are then validated, exported and saved under the net's names.
    bool has_relative_decay = false;

    double beta1 = 0.9;  // Or the momentum.
    double beta2 = 0.999;
    double epsilon = 1e-8;
    double weight_decay = 0;
    bool corrects_bias = true;  // Adam and AdamW only: PyTorch's do, bullet's does not.
    double rate_scale = 1;
    uint64_t lookahead_steps = 0;  // 0 for none.
    double lookahead_alpha = 0.5;
    double pnm_momentum = 1;

    SlotSet slots() const;
    Rule rule(uint64_t step, double learning_rate) const;
    bool operator==(const Optimiser&) const = default;
};

// With its default settings.
const Optimiser& optimiser_named(std::string_view name);

struct OptimiserSettings {
    struct Group {
        std::string pattern;  // Of tensors' names, as in the shell.
        Optimiser optimiser;
        bool has_own_decay = false;

        bool matches(const std::string& tensor) const;
    };

    Optimiser usual = optimiser_named("ranger");
    std::vector<Group> groups;  // The last that matches counts.
    double clip_norm = 0;       // The most that the whole gradient's L2 norm may be; 0 for no limit.

    // `own_decay` is what the family's flags give this tensor in place of the usual decay.
    Optimiser for_tensor(const std::string& name, bool is_matrix, std::optional<double> own_decay) const;
    // Whether the one can go on from the state that the other has left.
    bool has_state_of(const OptimiserSettings& other) const;
};

std::vector<Flag> optimiser_flags();
OptimiserSettings parse_optimiser_settings(const Options& options);

}  // namespace plyline::train
