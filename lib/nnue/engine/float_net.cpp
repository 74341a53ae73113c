#include "nnue/engine/float_net.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"

namespace plyline::nnue {
namespace {

// `product_scale` is that of squares too.
void append_activated(Activation activation, double ceiling, double product_scale,
                      std::span<const double> sums, std::vector<double>& outputs) {
    const auto clip = [&](double value) { return std::clamp(value, 0.0, ceiling); };
    const size_t half = sums.size() / 2;
    switch (activation) {
        case Activation::none:
            outputs.insert(outputs.end(), sums.begin(), sums.end());
            break;
        case Activation::squared_and_clipped:
            for (const double sum : sums) {
                outputs.push_back(clip(product_scale * sum * sum));
            }
            [[fallthrough]];
        case Activation::clipped:
            for (const double sum : sums) {
                outputs.push_back(clip(sum));
            }
            break;
        case Activation::clipped_squared:
            for (const double sum : sums) {
                outputs.push_back(clip(sum) * clip(sum));
            }
            break;
        case Activation::pairwise:
            for (size_t unit = 0; unit < half; ++unit) {
                outputs.push_back(product_scale * clip(sums[unit]) * clip(sums[half + unit]));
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

std::vector<double> FloatNet::sum_rows(const ActiveRows::View& view, Role own, Role factor, Role relation,
                                       size_t width) const {
    std::vector<double> sums(width);
    for (const uint16_t row : view.rows) {
        add_floats(values(own).subspan(row * width, width), sums);
        for (const uint16_t factor_row : factors_of(*shape_.features, row)) {
            if (shape_.is_factorised && factor_row != kNoFactor) {
                add_floats(values(factor).subspan(factor_row * width, width), sums);
            }
        }
    }
    for (const size_t row : view.relations) {
        add_floats(values(relation).subspan(row * width, width), sums);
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
    for (const ActiveRows::View& view : rows.perspectives) {
        std::vector<double> sums = sum_rows(view, Role::transformer_weight, Role::transformer_factor,
                                            Role::relation_weight, shape_.width);
        add_floats(values(Role::transformer_bias), sums);
        append_activated(shape_.activation, shape_.transformer_ceiling, shape_.product_scale, sums,
                         activations);
        if (shape_.has_psqt) {
            sums = sum_rows(view, Role::psqt_weight, Role::psqt_factor, Role::relation_psqt, shape_.stacks);
            bypass += sign * sums[stack] / 2;
        }
        sign = -sign;
    }
    std::vector<double> for_last;
    for (size_t index = 0; index < shape_.layers.size(); ++index) {
        const DenseLayer& layer = shape_.layers[index];
        if (index + 1 == shape_.layers.size()) {
            activations.insert(activations.begin(), for_last.begin(), for_last.end());
        }
        const std::vector<double> sums = apply_layer(index, stack, activations);
        bypass += layer.has_skip ? sums.back() : 0;
        bypass += layer.has_difference_skip ? sums[sums.size() - 2] - sums.back() : 0;
        activations.clear();
        append_activated(layer.activation, shape_.hidden_ceiling, shape_.square_scale,
                         std::span(sums).first(layer.activated_outputs()), activations);
        if (layer.also_feeds_last) {
            for_last = activations;
        }
    }
    return (activations.front() + bypass) * shape_.score_scale;
}

}  // namespace plyline::nnue
