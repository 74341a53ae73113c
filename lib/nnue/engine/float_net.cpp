#include "nnue/engine/float_net.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"

namespace plyline::nnue {
namespace {

double clip_to_unit(double value) {
    return std::clamp(value, 0.0, 1.0);
}

void append_activated(Activation activation, double product_scale, std::span<const double> sums,
                      std::vector<double>& outputs) {
    const size_t half = sums.size() / 2;
    switch (activation) {
        case Activation::none:
            outputs.insert(outputs.end(), sums.begin(), sums.end());
            break;
        case Activation::squared_and_clipped:
            for (const double sum : sums) {
                outputs.push_back(clip_to_unit(product_scale * sum * sum));
            }
            [[fallthrough]];
        case Activation::clipped:
            for (const double sum : sums) {
                outputs.push_back(clip_to_unit(sum));
            }
            break;
        case Activation::clipped_squared:
            for (const double sum : sums) {
                outputs.push_back(clip_to_unit(sum) * clip_to_unit(sum));
            }
            break;
        case Activation::pairwise:
            for (size_t unit = 0; unit < half; ++unit) {
                outputs.push_back(product_scale * clip_to_unit(sums[unit]) * clip_to_unit(sums[half + unit]));
            }
            break;
    }
}

void add_floats(std::span<const float> values, std::span<double> sums) {
    for (size_t unit = 0; unit < values.size(); ++unit) {
        sums[unit] += values[unit];
    }
}

}  // namespace

FloatNet::FloatNet(const train::Weights& weights)
    : shape_(parse_shape(weights.net)), parameters_(parameters_of(shape_)) {
    for (const Parameter& parameter : parameters_) {
        std::vector<float>& values = values_.emplace_back(parameter.tensor.size());
        weights.read(parameter.tensor, values);
        if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
            throw Error("the tensor {} holds a value that is not finite", parameter.tensor.name);
        }
    }
}

std::span<const float> FloatNet::values(Role role, size_t layer) const {
    for (size_t index = 0; index < parameters_.size(); ++index) {
        if (parameters_[index].role == role && parameters_[index].layer == layer) {
            return values_[index];
        }
    }
    return {};
}

std::vector<double> FloatNet::sum_rows(std::span<const uint16_t> rows, Role own, Role factor,
                                       size_t width) const {
    std::vector<double> sums(width);
    for (const uint16_t row : rows) {
        add_floats(values(own).subspan(row * width, width), sums);
        for (const uint16_t factor_row : factors_of(*shape_.features, row)) {
            if (shape_.is_factorised && factor_row != kNoFactor) {
                add_floats(values(factor).subspan(factor_row * width, width), sums);
            }
        }
    }
    return sums;
}

std::vector<double> FloatNet::apply_layer(size_t index, size_t stack, std::span<const double> inputs) const {
    const DenseLayer& layer = shape_.layers[index];
    const auto weighted_sum = [&](Role weights, Role biases, size_t row) {
        const std::span<const float> row_weights = values(weights, index).subspan(row * layer.inputs);
        return std::inner_product(inputs.begin(), inputs.end(), row_weights.begin(),
                                  double{values(biases, index)[row]});
    };
    std::vector<double> sums(layer.outputs);
    for (size_t output = 0; output < layer.outputs; ++output) {
        sums[output] = weighted_sum(Role::layer_weight, Role::layer_bias, stack * layer.outputs + output);
        if (layer.has_shared_part) {
            sums[output] += weighted_sum(Role::shared_weight, Role::shared_bias, output);
        }
    }
    return sums;
}

double FloatNet::evaluate(const ActiveRows& rows) const {
    const size_t stack = shape_.stack_of(rows.pieces);
    double bypass = 0;
    double sign = 1;
    std::vector<double> activations;
    for (const std::vector<uint16_t>& active : rows.perspectives) {
        std::vector<double> sums =
            sum_rows(active, Role::transformer_weight, Role::transformer_factor, shape_.width);
        add_floats(values(Role::transformer_bias), sums);
        append_activated(shape_.activation, shape_.product_scale, sums, activations);
        if (shape_.has_psqt) {
            bypass += sign * sum_rows(active, Role::psqt_weight, Role::psqt_factor, shape_.stacks)[stack] / 2;
        }
        sign = -sign;
    }
    for (size_t index = 0; index < shape_.layers.size(); ++index) {
        const DenseLayer& layer = shape_.layers[index];
        const std::vector<double> sums = apply_layer(index, stack, activations);
        bypass += layer.has_skip ? sums.back() : 0;
        activations.clear();
        append_activated(layer.activation, shape_.product_scale,
                         std::span(sums).first(layer.activated_outputs()), activations);
    }
    return (activations.front() + bypass) * shape_.score_scale;
}

}  // namespace plyline::nnue
