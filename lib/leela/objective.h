// What a Leela net is trained to minimise, as every back end needs to know it.
#pragma once

#include <string>
#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "leela/batch.h"
#include "leela/shape.h"
#include "train/figures.h"
#include "train/precision.h"

namespace plyline::leela {

// The moves-left loss is Huber's, of the error in these units.
inline constexpr double kPliesPerLossUnit = 20;
inline constexpr double kHuberDelta = 0.5;

// The defaults are minimal_lczero's.
struct Objective {
    double policy_weight = 1;
    double value_weight = 1.6;
    double moves_left_weight = 0.5;
    double q_ratio = 0.2;  // The share of the search's value in the target; the rest is the game's result.

    // Of the heads that only a transformer can have.
    double soft_policy_weight = 8;
    double soft_policy_temperature = 4;
    double optimistic_policy_weight = 0.15;
    double q_weight = 1;
    double short_term_weight = 1;
    double value_error_weight = 1;
    double categorical_weight = 0.1;
};

struct LearnerSettings {
    Shape shape;
    Objective objective;
    train::Precision precision = train::Precision::automatic;
    bool recomputes = false;  // A block's or encoder's activations are not kept, but computed again.
};

std::vector<Flag> learner_flags();
Objective parse_objective(const Options& options);
// A text that changes with the objective.
std::string objective_text(const Objective& objective);

// The losses of policy, value and moves left, unweighted; then the accuracies of policy and value.
std::vector<train::Figure> learner_figures();

// Throws Error unless the encoding allows every sample, and it has the net's input format.
BatchView checked_batch(const stream::Batch& batch, const Shape& shape);

}  // namespace plyline::leela
