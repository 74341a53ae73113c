// All that an NNUE back end is told.
#pragma once

#include <optional>
#include <span>

#include "nnue/description/shape.h"
#include "nnue/model/lambda.h"
#include "nnue/model/loss.h"
#include "nnue/parameters.h"
#include "train/learner.h"

namespace plyline::nnue {

// What the forward pass rounds. Gradients pass straight through the rounding.
struct Rounding {
    // Quantisation-aware training, as the engine rounds.
    bool of_weights = false;      // To the nearest, after factors and shared parts are added.
    bool of_activations = false;  // Down: the pairwise products, and the dense layers' activations.

    // For speed: the transformer's weights to kAccumulatorScale, unless they are rounded as above.
    bool for_accumulator = false;
};

// 16 bits then hold sums up to 32, far beyond any activation's ceiling, in steps finer than an engine's.
inline constexpr float kAccumulatorScale = 1024;
// A tile's 128 activations up to 1, times weights up to 2, then have a sum that fits 32 bits.
inline constexpr float kProductScale = 8192;

// Each replaces the optimiser's own decay for some weights. Biases always have the optimiser's.
struct WeightDecays {
    std::optional<double> transformer;
    std::optional<double> dense;
    std::optional<double> shared;
    // Of the king buckets' own rows, which it pulls towards the factors. It goes before `transformer`.
    std::optional<double> buckets;
};

struct LearnerSettings {
    Shape shape;
    LossSettings loss;
    LambdaSchedule lambda;
    train::OptimiserSettings optimiser;
    size_t threads = 1;
    WeightDecays decays;
    Rounding rounding;

    bool decays_buckets() const { return shape.is_factorised && decays.buckets.has_value(); }
    // Whether ranks send each other the gradient in bfloat16.
    bool rounds_exchange() const { return rounding.for_accumulator; }
    // With their own decays and starting values.
    std::vector<train::Parameter> stored_parameters() const;
    // What the loss adds to the gradient by each of the transformer's activations.
    float activation_gradient(size_t positions, const train::Step& step) const;

    // The forward pass rounds to multiples of 1 over these. 0 if it does not round.
    float weight_scale(Role role, size_t layer = 0) const;
    float activation_scale() const;

    // Whether the relation rows, as the forward pass rounds them, fit 8 bits.
    bool has_byte_relations() const;

    // Whether the activations are integer sums as they stand, and the first dense layer is put on
    // kProductScale.
    bool multiplies_integers() const;
    // That, or the activations and that layer are rounded to bytes anyway.
    bool has_integer_products() const;
};

// To the nearest multiple of 1 over `scale`, unless that is 0.
void round_to_scale(std::span<float> values, float scale);

LearnerSettings parse_learner_settings(const train::LearnerRequest& request, const Options& options);

}  // namespace plyline::nnue
