#include "nnue/parameters.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include <fmt/format.h>

#include "core/checksum.h"
#include "core/random.h"

namespace plyline::nnue {
namespace {

// Stockfish's trainer starts uniform within 1/sqrt(inputs); bullet starts normal, with biases at 0.
void fill_random(const Shape& shape, size_t inputs, bool is_bias, Random& random, std::span<float> values) {
    const double spread = 1 / std::sqrt(static_cast<double>(inputs));
    for (float& value : values) {
        if (shape.lineage == Lineage::stockfish) {
            value = static_cast<float>((2 * random.uniform() - 1) * spread);
        } else if (!is_bias) {
            value = static_cast<float>(random.normal() * std::numbers::sqrt2 * spread);
        }
    }
}

// The number of inputs by which the home trainer scales a transformer tensor's starting values.
size_t transformer_inputs(const Shape& shape, Role role) {
    constexpr size_t kBulletMultiLayerInputs = 32;
    const FeatureSet& features = *shape.features;
    if (shape.lineage == Lineage::bullet) {
        const bool needs_larger_start = shape.layers.size() > 1 || shape.activation == Activation::pairwise;
        return needs_larger_start ? kBulletMultiLayerInputs : features.rows() + features.relation_rows();
    }
    return features.rows() + (shape.is_factorised ? features.factor_rows : 0) +
           (role == Role::transformer_bias ? features.relation_rows() : 0);
}

// Each set by its own number of rows.
void fill_relations(const Shape& shape, Random& random, std::span<float> values) {
    const FeatureSet& features = *shape.features;
    const size_t threat_values = features.threat_rows() * shape.width;
    fill_random(shape, features.threat_rows(), false, random, values.first(threat_values));
    fill_random(shape, features.pawn_pair_rows(), false, random, values.subspan(threat_values));
}

// Planes alternate own and enemy, from pawn to king.
void fill_material(const Shape& shape, size_t bucket_rows, std::span<float> values) {
    constexpr std::array<double, 6> kMidgameValues = {126, 781, 825, 1276, 2538, 0};
    for (size_t row = 0; row < values.size() / shape.stacks; ++row) {
        const size_t plane = row % bucket_rows / 64;
        const double value = kMidgameValues[plane / 2] * (plane % 2 == 0 ? 1 : -1) / shape.score_scale;
        std::ranges::fill(values.subspan(row * shape.stacks, shape.stacks), static_cast<float>(value));
    }
}

// Every stack starts as a copy of the first.
void fill_stacks(const Shape& shape, const Parameter& parameter, Random& random, std::span<float> values) {
    const bool is_bias = parameter.role == Role::layer_bias;
    if (is_bias && parameter.layer + 1 == shape.layers.size()) {
        return;
    }
    const std::span<float> first = values.first(values.size() / shape.stacks);
    fill_random(shape, shape.layers[parameter.layer].inputs, is_bias, random, first);
    for (size_t stack = 1; stack < shape.stacks; ++stack) {
        std::ranges::copy(first, values.subspan(stack * first.size()).begin());
    }
}

}  // namespace

std::vector<Parameter> parameters_of(const Shape& shape) {
    const float limit = shape.parameter_limit > 0 ? static_cast<float>(shape.parameter_limit)
                                                  : std::numeric_limits<float>::infinity();
    const size_t rows = shape.features->rows();
    const size_t factor_rows = shape.features->factor_rows;
    std::vector<Parameter> parameters;
    const auto add = [&](Role role, std::string name, std::vector<size_t> extents, size_t layer = 0) {
        parameters.push_back({{std::move(name), std::move(extents)}, role, layer, limit});
    };
    const size_t relation_rows = shape.features->relation_rows();
    const auto tighten_limit = [&](double tighter) {
        if (tighter > 0) {
            parameters.back().limit = static_cast<float>(tighter);
        }
    };
    add(Role::transformer_weight, "transformer.weight", {rows, shape.width});
    tighten_limit(shape.transformer_limit);
    if (shape.is_factorised) {
        add(Role::transformer_factor, "transformer.factor", {factor_rows, shape.width});
        tighten_limit(shape.transformer_limit);
    }
    if (relation_rows > 0) {
        add(Role::relation_weight, "relation.weight", {relation_rows, shape.width});
        tighten_limit(shape.relation_limit);
    }
    add(Role::transformer_bias, "transformer.bias", {shape.width});
    if (shape.has_psqt) {
        add(Role::psqt_weight, "psqt.weight", {rows, shape.stacks});
    }
    if (shape.has_psqt && shape.is_factorised) {
        add(Role::psqt_factor, "psqt.factor", {factor_rows, shape.stacks});
    }
    if (shape.has_psqt && relation_rows > 0) {
        add(Role::relation_psqt, "relation.psqt", {relation_rows, shape.stacks});
        tighten_limit(shape.relation_limit);
    }
    for (size_t index = 0; index < shape.layers.size(); ++index) {
        const DenseLayer& layer = shape.layers[index];
        const std::string prefix = fmt::format("layer{}.", index);
        add(Role::layer_weight, prefix + "weight", {shape.stacks, layer.outputs, layer.inputs}, index);
        tighten_limit(layer.weight_limit);
        add(Role::layer_bias, prefix + "bias", {shape.stacks, layer.outputs}, index);
        if (layer.has_shared_part) {
            add(Role::shared_weight, prefix + "shared_weight", {layer.outputs, layer.inputs}, index);
            add(Role::shared_bias, prefix + "shared_bias", {layer.outputs}, index);
        }
    }
    return parameters;
}

void initial_values(const Shape& shape, const Parameter& parameter, uint64_t seed, std::span<float> values) {
    Random random(random_key(seed, checksum(parameter.tensor.name)));
    std::ranges::fill(values, 0.0F);
    switch (parameter.role) {
        case Role::transformer_weight:
        case Role::transformer_bias:
            fill_random(shape, transformer_inputs(shape, parameter.role),
                        parameter.role == Role::transformer_bias, random, values);
            break;
        case Role::relation_weight:
            fill_relations(shape, random, values);
            break;
        case Role::psqt_weight:
            fill_material(shape, shape.features->bucket_rows, values);
            break;
        case Role::layer_weight:
        case Role::layer_bias:
            fill_stacks(shape, parameter, random, values);
            break;
        case Role::transformer_factor:
        case Role::psqt_factor:
        case Role::relation_psqt:
        case Role::shared_weight:
        case Role::shared_bias:
            break;
    }
}

void initial_values_in_factors(const Shape& shape, const Parameter& parameter, uint64_t seed,
                               std::span<float> values) {
    // As bullet starts a layer of 768 inputs.
    constexpr double kSpread = 0.05;
    if (parameter.role == Role::transformer_weight || parameter.role == Role::psqt_weight) {
        std::ranges::fill(values, 0.0F);
    } else if (parameter.role == Role::psqt_factor) {
        fill_material(shape, shape.features->factor_rows, values);
    } else if (parameter.role == Role::transformer_factor) {
        Random random(random_key(seed, checksum(parameter.tensor.name)));
        std::ranges::generate(values, [&] { return static_cast<float>(kSpread * random.normal()); });
    } else {
        initial_values(shape, parameter, seed, values);
    }
}

}  // namespace plyline::nnue
