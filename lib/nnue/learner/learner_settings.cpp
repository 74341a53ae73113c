#include "nnue/learner/learner_settings.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace plyline::nnue {
namespace {

bool is_stored_as_floats(const Shape& shape, Role role, size_t layer) {
    return std::ranges::any_of(shape.file.tensors, [&](const StoredTensor& tensor) {
        return tensor.role == role && tensor.layer == layer && tensor.type == NumberType::f32;
    });
}

bool has_integer_accumulator(const Options& options, const Shape& shape) {
    const std::optional<std::string> type = options.text("accumulator");
    if (!type) {
        return 4 * shape.transformer_scale <= kAccumulatorGrid;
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
    if (rounding.of_activations && shape.lineage != Lineage::stockfish) {
        throw UsageError("--use-fake-act-quantization rounds as Stockfish does, so it is not for {}",
                         shape.name);
    }
    if (rounding.of_weights && shape.file.truncates) {
        throw UsageError("--use-fake-weight-quantization rounds to the nearest, but {} truncates",
                         shape.name);
    }
    return rounding;
}

double export_scale(const Shape& shape, Role role, size_t layer) {
    switch (role) {
        case Role::layer_weight:
        case Role::shared_weight:
            return shape.layers[layer].weight_scale;
        case Role::layer_bias:
        case Role::shared_bias:
            return shape.layers[layer].bias_scale;
        case Role::psqt_weight:
        case Role::psqt_factor:
        case Role::relation_psqt:
            return shape.psqt_scale;
        case Role::transformer_weight:
        case Role::transformer_factor:
        case Role::transformer_bias:
        case Role::relation_weight:
            break;
    }
    return shape.transformer_scale;
}

}  // namespace

double LearnerSettings::decay_of(const Parameter& parameter) const {
    if (decays_buckets() &&
        (parameter.role == Role::transformer_weight || parameter.role == Role::psqt_weight)) {
        return decays.buckets.value_or(0);
    }
    switch (parameter.role) {
        case Role::transformer_weight:
        case Role::transformer_factor:
        case Role::psqt_weight:
        case Role::psqt_factor:
        case Role::relation_weight:
        case Role::relation_psqt:
            return decays.transformer.value_or(optimiser.weight_decay);
        case Role::layer_weight:
            return decays.dense.value_or(optimiser.weight_decay);
        case Role::shared_weight:
            return decays.shared.value_or(optimiser.weight_decay);
        case Role::transformer_bias:
        case Role::layer_bias:
        case Role::shared_bias:
            break;
    }
    return optimiser.weight_decay;
}

float LearnerSettings::weight_grid(Role role, size_t layer) const {
    if (rounding.of_weights && !is_stored_as_floats(shape, role, layer)) {
        return static_cast<float>(export_scale(shape, role, layer));
    }
    if (role == Role::layer_weight && layer == 0 && multiplies_integers()) {
        return kProductGrid;
    }
    const bool is_summed = role == Role::transformer_weight || role == Role::transformer_factor ||
                           role == Role::transformer_bias || role == Role::relation_weight;
    return rounding.for_accumulator && is_summed ? kAccumulatorGrid : 0;
}

bool LearnerSettings::multiplies_integers() const {
    const DenseLayer& first = shape.layers.front();
    return rounding.for_accumulator && !rounding.of_weights && shape.activation == Activation::clipped &&
           first.outputs > 1 && first.weight_limit > 0 && first.weight_limit < 2;
}

float LearnerSettings::activation_grid() const {
    return rounding.of_activations ? static_cast<float>(shape.hidden_scale) : 0;
}

void round_to_grid(std::span<float> values, float grid) {
    if (grid == 0) {
        return;
    }
    const float unit = 1 / grid;
    for (float& value : values) {
        value = std::nearbyint(value * grid) * unit;
    }
}

LearnerSettings parse_learner_settings(const train::LearnerRequest& request, const Options& options) {
    const Shape shape = parse_shape(request.net);
    return {.shape = shape,
            .loss = parse_loss_settings(options, shape),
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
