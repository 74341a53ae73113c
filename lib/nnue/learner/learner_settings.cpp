#include "nnue/learner/learner_settings.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace plyline::nnue {
namespace {

bool has_integer_accumulator(const Options& options, const Shape& shape) {
    const std::optional<std::string> type = options.text("accumulator");
    if (!type) {
        // An engine that only clips its sums and shifts them drops those bits of its weights.
        const bool only_clips = shape.activation.kind == TransformerActivation::crelu;
        return 4 * (only_clips ? shape.quantisation.input_scale : shape.quantisation.rows.scale) <=
               kAccumulatorScale;
    }
    if (*type != "int16" && *type != "float32") {
        options.refuse("accumulator", "int16 or float32");
    }
    return *type == "int16";
}

Rounding parse_rounding(const Options& options, const Shape& shape) {
    const Rounding rounding = {.of_weights = options.is_on("use-fake-weight-quantization"),
                               .of_activations = options.is_on("use-fake-act-quantization"),
                               .for_accumulator = has_integer_accumulator(options, shape)};
    if (rounding.of_activations && !shape.quantisation.squares_sums) {
        throw UsageError("--use-fake-act-quantization rounds as Stockfish does, so it is not for {}",
                         shape.name);
    }
    if (rounding.of_weights && shape.quantisation.rounding == RoundingMode::truncate) {
        throw UsageError("--use-fake-weight-quantization rounds to the nearest, but {} truncates",
                         shape.name);
    }
    return rounding;
}

std::optional<double> own_decay(const LearnerSettings& settings, Role role) {
    const WeightDecays& decays = settings.decays;
    if (settings.decays_buckets() && (role == Role::transformer_weight || role == Role::psqt_weight)) {
        return decays.buckets;
    }
    if (is_matrix(role)) {
        return role == Role::layer_weight ? decays.dense : decays.shared;
    }
    return is_dense(role) || role == Role::transformer_bias ? std::nullopt : decays.transformer;
}

}  // namespace

std::vector<train::Parameter> LearnerSettings::stored_parameters() const {
    std::vector<train::Parameter> stored;
    for (const Parameter& parameter : Parameters(shape)) {
        stored.emplace_back(parameter).weight_decay = own_decay(*this, parameter.role);
        stored.back().initialise =
            std::bind_front(decays_buckets() ? initial_values_in_factors : initial_values, shape, parameter);
    }
    return stored;
}

float LearnerSettings::activation_gradient(size_t positions, const train::Step& step) const {
    return loss.activation_gradient /
           static_cast<float>(positions * step.parts * shape.head.layers.front().inputs);
}

float LearnerSettings::weight_scale(Role role, size_t layer) const {
    if (const Storage& storage = shape.quantisation.of(role, layer);
        rounding.of_weights && storage.type != NumberType::f32) {
        return static_cast<float>(storage.scale);
    }
    if (role == Role::layer_weight && layer == 0 && multiplies_integers()) {
        return kProductScale;
    }
    return rounding.for_accumulator && is_summed(role) ? kAccumulatorScale : 0;
}

bool LearnerSettings::has_byte_relations() const {
    const float scale = weight_scale(Role::relation_weight);
    return shape.features->has_relations() && scale > 0 &&
           shape.quantisation.relations.limit * scale < INT8_MAX + 0.5;
}

bool LearnerSettings::multiplies_integers() const {
    return rounding.for_accumulator && !rounding.of_weights &&
           shape.activation.kind == TransformerActivation::crelu && shape.head.layers.front().outputs > 1 &&
           shape.quantisation.layers.front().weights.limit * std::max(shape.activation.ceiling, 1.0F) < 2;
}

bool LearnerSettings::has_integer_products() const {
    return multiplies_integers() ||
           (rounding.of_weights && rounding.of_activations && shape.activation.is_pairwise() &&
            weight_scale(Role::transformer_weight) > 0 && activation_scale() <= UINT8_MAX + 1 &&
            shape.quantisation.of(Role::layer_weight, 0).type == NumberType::i8);
}

float LearnerSettings::activation_scale() const {
    return rounding.of_activations ? static_cast<float>(shape.quantisation.hidden_scale) : 0;
}

void round_to_scale(std::span<float> values, float scale) {
    if (scale == 0) {
        return;
    }
    const float unit = 1 / scale;
    for (float& value : values) {
        value = std::nearbyint(value * scale) * unit;
    }
}

LearnerSettings parse_learner_settings(const train::LearnerRequest& request, const Options& options) {
    const Shape shape = parse_shape(request.net);
    return {.shape = shape,
            .loss = parse_loss_settings(options, shape.training.sigmoid_scale),
            .lambda = parse_lambda_schedule(options),
            .optimiser = request.optimiser,
            .threads = request.threads,
            .decays = {.transformer = options.real("ft-weight-decay", 0),
                       .dense = options.real("dense-weight-decay", 0),
                       .shared = options.real("factorized-weight-decay", 0),
                       .buckets = options.real("bucket-weight-decay", 0)},
            .rounding = parse_rounding(options, shape)};
}

}  // namespace plyline::nnue
