#include "leela/engine/float_net.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "core/error.h"
#include "leela/planes.h"

namespace plyline::leela {
namespace {

// A kernel that training held at its limit passes it by a little after rounding.
constexpr double kLimitSlack = 1.001;

std::vector<float> LayerValues::* member_for(Role role) {
    constexpr std::array kMembers = {&LayerValues::weights,  &LayerValues::weights, &LayerValues::biases,
                                     &LayerValues::scales,   &LayerValues::shifts,  &LayerValues::means,
                                     &LayerValues::variances};
    return kMembers.at(static_cast<size_t>(role));
}

void scale_values(std::span<float> values, double factor) {
    for (float& value : values) {
        value = static_cast<float>(value * factor);
    }
}

// Returns what the layer's outputs have been multiplied by, which after a batch norm is 1.
double shrink_to_limit(const Layer& layer, LayerValues& values) {
    double squares = 0;
    for (const double weight : values.weights) {
        squares += weight * weight;
    }
    if (layer.norm_limit == 0 || std::sqrt(squares) <= kLimitSlack * layer.norm_limit) {
        return 1;
    }
    const double factor = layer.norm_limit / std::sqrt(squares);
    scale_values(values.weights, factor);
    scale_values(values.means, factor);
    for (size_t output = 0; output < values.variances.size(); ++output) {
        const double gain = values.gain(output) / factor;
        const double variance = (values.variances[output] + kNormEpsilon) * factor * factor - kNormEpsilon;
        values.variances[output] = static_cast<float>(std::max(variance, 0.0));
        values.scales[output] = static_cast<float>(gain * std::sqrt(values.variances[output] + kNormEpsilon));
    }
    return values.has_norm() ? 1 : factor;
}

}  // namespace

std::vector<float>& LayerValues::operator[](Role role) {
    return this->*member_for(role);
}

const std::vector<float>& LayerValues::operator[](Role role) const {
    return this->*member_for(role);
}

double LayerValues::gain(size_t output) const {
    return scales[output] / std::sqrt(variances[output] + kNormEpsilon);
}

LayerValues LayerValues::folded(size_t outputs) const {
    LayerValues plain = {weights, biases};
    plain.biases.resize(outputs);
    const size_t fan_in = weights.size() / outputs;
    for (size_t output = 0; output < means.size(); ++output) {
        scale_values(std::span(plain.weights).subspan(output * fan_in, fan_in), gain(output));
        plain.biases[output] = static_cast<float>(shifts[output] - gain(output) * means[output]);
    }
    return plain;
}

FloatNet float_net_of(const train::Weights& weights) {
    FloatNet net = {parse_shape(weights.net), weights.description};
    for (const Parameter& parameter : parameters_of(net.shape)) {
        std::vector<float>& values = net[parameter.layer][parameter.role];
        values.resize(parameter.tensor.size());
        weights.read(parameter.tensor, values);
    }
    return net;
}

train::Weights weights_of(FloatNet net) {
    train::Weights weights = {.net = net.shape.name(), .description = net.description};
    const std::vector<Parameter> parameters = parameters_of(net.shape);
    std::ranges::transform(parameters, std::back_inserter(weights.tensors), &Parameter::tensor);
    weights.read = [parameters, kept = std::make_shared<const FloatNet>(std::move(net))](
                       const train::TensorInfo& tensor, std::span<float> values) {
        const auto found = std::ranges::find(parameters, tensor, &Parameter::tensor);
        if (found == parameters.end()) {
            throw Error("the net {} has no tensor {} of that shape", kept->shape.name(), tensor.name);
        }
        std::ranges::copy((*kept)[found->layer][found->role], values.begin());
    };
    return weights;
}

void change_rule50_scale(const Layer& layer, LayerValues& stem, InputFormat format, Rule50Scale from,
                         Rule50Scale to) {
    const size_t taps = layer.fan_in() / layer.inputs;
    const double factor = double{rule50_divisor(format, to)} / rule50_divisor(format, from);
    for (size_t first = kRule50Plane * taps; first < stem.weights.size(); first += layer.fan_in()) {
        scale_values(std::span(stem.weights).subspan(first, taps), factor);
    }
}

void fit_norm_limits(FloatNet& net) {
    const Layers layers = layers_of(net.shape);
    // A second convolution may have no norm of its own. The first one's then serves, through the ReLU.
    for (const BlockLayers& block : layers.blocks) {
        const double factor = shrink_to_limit(block.second, net[block.second]);
        scale_values(net[block.first].scales, 1 / factor);
        scale_values(net[block.first].shifts, 1 / factor);
    }
    for (const Layer* layer : layers.all()) {
        shrink_to_limit(*layer, net[*layer]);
    }
}

}  // namespace plyline::leela
