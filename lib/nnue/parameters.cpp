#include "nnue/parameters.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "core/checksum.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/random.h"

namespace plyline::nnue {
namespace {

void fill_random(const Shape& shape, size_t inputs, bool is_bias, Random& random, std::span<float> values) {
    const double spread = 1 / std::sqrt(static_cast<double>(inputs));
    for (float& value : values) {
        if (shape.training.starts_uniform) {
            value = static_cast<float>((2 * random.uniform() - 1) * spread);
        } else if (!is_bias) {
            value = static_cast<float>(random.normal() * std::numbers::sqrt2 * spread);
        }
    }
}

// Each block by its own number of rows. The clock's few would so drown the rest, and start at 0.
void fill_relations(const Shape& shape, Random& random, std::span<float> values) {
    for (const InputBlock& block : shape.features->relations) {
        if (block.kind != BlockKind::clock) {
            fill_random(shape, block.rows, false, random, values.first(block.rows * shape.width));
        }
        values = values.subspan(block.rows * shape.width);
    }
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
    if (is_bias && parameter.layer + 1 == shape.head.layers.size()) {
        return;
    }
    const std::span<float> first = values.first(values.size() / shape.stacks);
    fill_random(shape, shape.head.layers[parameter.layer].inputs, is_bias, random, first);
    for (size_t stack = 1; stack < shape.stacks; ++stack) {
        std::ranges::copy(first, values.subspan(stack * first.size()).begin());
    }
}

}  // namespace

Parameters::Parameters(const Shape& shape) : net_(shape.name) {
    const auto add = [&](Role role, std::string name, std::vector<size_t> extents, size_t layer = 0) {
        Parameter parameter = {{{std::move(name), std::move(extents)}}, role, layer};
        if (is_matrix(role)) {
            parameter.group = role == Role::layer_weight ? train::Group::matrices : train::Group::matrix;
        }
        if (role != Role::shared_weight) {
            parameter.limit = static_cast<float>(shape.quantisation.of(role, layer).limit);
        }
        if (parameter.tensor.size() > 0) {
            push_back(std::move(parameter));
        }
    };
    const FeatureSet& features = *shape.features;
    const size_t factor_rows = shape.is_factorised ? features.factor_rows : 0;
    const size_t psqt_columns = shape.has_psqt ? shape.stacks : 0;
    add(Role::transformer_weight, "transformer.weight", {features.rows(), shape.width});
    add(Role::relation_weight, "relation.weight", {features.relation_rows(), shape.width});
    add(Role::transformer_bias, "transformer.bias", {shape.width});
    add(Role::psqt_weight, "psqt.weight", {features.rows(), psqt_columns});
    add(Role::relation_psqt, "relation.psqt", {features.relation_rows(), psqt_columns});
    add(Role::transformer_factor, "transformer.factor", {factor_rows, shape.width});
    add(Role::psqt_factor, "psqt.factor", {factor_rows, psqt_columns});
    for (size_t index = 0; index < shape.head.layers.size(); ++index) {
        const DenseLayer& layer = shape.head.layers[index];
        const std::string prefix = fmt::format("layer{}.", index);
        const size_t biases = layer.has_bias ? layer.outputs : 0;
        add(Role::layer_weight, prefix + "weight", {shape.stacks, layer.outputs, layer.inputs}, index);
        add(Role::layer_bias, prefix + "bias", {shape.stacks, biases}, index);
        if (layer.has_shared_part) {
            at(*index_of(Role::layer_weight, index)).addend = size();
            add(Role::shared_weight, prefix + "shared_weight", {layer.outputs, layer.inputs}, index);
            add(Role::shared_bias, prefix + "shared_bias", {biases}, index);
        }
    }
}

std::optional<size_t> Parameters::index_of(Role role, size_t layer) const {
    const auto found = std::ranges::find_if(
        *this, [&](const Parameter& one) { return one.role == role && one.layer == layer; });
    return found == end() ? std::nullopt : std::optional<size_t>(found - begin());
}

std::optional<size_t> Parameters::addend_of(const Parameter& parameter) const {
    const auto* const pair = std::ranges::find(kAddends, parameter.role, &std::pair<Role, Role>::first);
    return pair == kAddends.end() ? std::nullopt : index_of(pair->second, parameter.layer);
}

size_t Parameters::index_of(const train::TensorInfo& tensor) const {
    const auto found = std::ranges::find(*this, tensor, &Parameter::tensor);
    if (found == end()) {
        throw Error("the net {} has no tensor {} of that shape", net_, tensor.name);
    }
    return found - begin();
}

std::vector<train::TensorInfo> Parameters::tensors() const {
    return map_to_vector(*this, &Parameter::tensor);
}

void initial_values(const Shape& shape, const Parameter& parameter, uint64_t seed, std::span<float> values) {
    Random random(random_key(seed, checksum(parameter.tensor.name)));
    std::ranges::fill(values, 0.0F);
    switch (parameter.role) {
        case Role::transformer_weight:
            fill_random(shape, shape.training.row_inputs, false, random, values);
            break;
        case Role::transformer_bias:
            fill_random(shape, shape.training.bias_inputs, true, random, values);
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
