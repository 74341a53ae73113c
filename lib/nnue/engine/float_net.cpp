#include "nnue/engine/float_net.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"

namespace plyline::nnue {

FloatNet::FloatNet(Shape shape, const train::Weights& weights)
    : shape_(std::move(shape)), parameters_(shape_), program_(shape_.head) {
    for (const Parameter& parameter : parameters_) {
        std::vector<float>& values = values_.emplace_back(parameter.tensor.size());
        weights.read(parameter.tensor, values);
        if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
            throw Error("the tensor {} holds a value that is not finite", parameter.tensor.name);
        }
    }
}

void FloatNet::add_line(Role role, size_t layer, size_t line, std::span<double> sums) const {
    const auto add = [&](size_t parameter, size_t which) {
        std::ranges::transform(sums, std::span(values_[parameter]).subspan(which * sums.size()), sums.begin(),
                               std::plus());
    };
    if (const std::optional<size_t> own = parameters_.index_of(role, layer)) {
        add(*own, line);
        if (const std::optional<size_t> addend = parameters_.addend_of(parameters_[*own])) {
            for_each_added_line(shape_, role, line, [&](size_t added) { add(*addend, added); });
        }
    }
}

std::vector<float> FloatNet::folded(Role role, size_t layer) const {
    const train::TensorInfo& tensor = parameters_[parameters_.index_of(role, layer).value_or(0)].tensor;
    const size_t lines = tensor.shape.front();
    std::vector<float> values(tensor.size());
    std::vector<double> sums(static_cast<uint32_t>(values.size() / lines));
    for (size_t line = 0; line < lines; ++line) {
        std::ranges::fill(sums, 0);
        add_line(role, layer, line, sums);
        std::ranges::transform(sums, &values[line * sums.size()],
                               [](double sum) { return static_cast<float>(sum); });
    }
    return values;
}

std::vector<double> FloatNet::sum_rows(const ActiveRows::View& view, Role own, Role relation,
                                       size_t width) const {
    std::vector<double> sums(width);
    for (const size_t row : view.rows) {
        add_line(own, 0, row, sums);
    }
    for (const size_t row : view.relations) {
        add_line(relation, 0, row, sums);
    }
    return sums;
}

void FloatNet::apply_layer(size_t layer, size_t stack, const double* inputs,
                           std::span<double> outputs) const {
    const size_t count = shape_.head.layers[layer].inputs;
    std::vector<double> weights(outputs.size() * count);
    add_line(Role::layer_weight, layer, stack, weights);
    add_line(Role::layer_bias, layer, stack, outputs);
    for (size_t output = 0; output < outputs.size(); ++output) {
        outputs[output] =
            std::inner_product(inputs, inputs + count, &weights[output * count], outputs[output]);
    }
}

double FloatNet::evaluate(const ActiveRows& rows) const {
    const QuantisationScale unrounded;
    const size_t stack = shape_.stack_of(rows.material);
    const size_t count = shape_.activated_width();
    std::vector<double> activations;
    std::vector<double> psqt;
    for (const ActiveRows::View& view : rows.perspectives) {
        std::vector<double> sums =
            sum_rows(view, Role::transformer_weight, Role::relation_weight, shape_.width);
        add_line(Role::transformer_bias, 0, 0, sums);
        for (size_t unit = 0; unit < count; ++unit) {
            activations.push_back(
                shape_.activation(sums[unit], sums[shape_.width - count + unit], unrounded).value);
        }
        psqt.push_back(sum_rows(view, Role::psqt_weight, Role::relation_psqt, shape_.stacks)[stack]);
    }
    std::vector<double> line(program_.line_width);
    for (const HeadProgram::Step& step : program_.steps) {
        if (step.kind == OperationKind::affine) {
            apply_layer(step.parameter, stack, step.parameter == 0 ? activations.data() : &line[step.first],
                        {&line[step.result], step.width});
        }
        for (size_t unit = 0; step.kind != OperationKind::affine && unit < step.width; ++unit) {
            line[step.result + unit] =
                element_wise(step, unrounded, line[step.first + unit], line[step.second + unit]).value;
        }
    }
    return (line[program_.output] + (psqt[0] - psqt[1]) / 2) * shape_.score_scale;
}

}  // namespace plyline::nnue
