#include "nnue/engine/quantise.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "core/error.h"

namespace plyline::nnue {
namespace {

struct Storage {
    double scale;
    int bits;
};

// Calls visit(integers, storage) for a parameter that the engine has; factors and shared parts are not such.
template <typename Net, typename Visit>
void visit_integers(Net& net, const Parameter& parameter, const Visit& visit) {
    const Shape& shape = net.shape;
    const DenseLayer& layer = shape.layers[parameter.layer];
    auto& integers = net.layers[parameter.layer];
    const IntegerTypes types = integer_types(shape);
    switch (parameter.role) {
        case Role::transformer_weight:
            visit(net.transformer_weights.span(), Storage{shape.transformer_scale, 16});
            break;
        case Role::transformer_bias:
            visit(std::span(net.transformer_biases), Storage{shape.transformer_scale, 16});
            break;
        case Role::psqt_weight:
            visit(std::span(net.psqt_weights), Storage{shape.psqt_scale, 32});
            break;
        case Role::layer_weight:
            visit(std::span(integers.weights), Storage{layer.weight_scale, types.layer_weight});
            break;
        case Role::layer_bias:
            visit(std::span(integers.biases), Storage{layer.bias_scale, types.layer_bias});
            break;
        case Role::transformer_factor:
        case Role::psqt_factor:
        case Role::relation_weight:
        case Role::relation_psqt:
        case Role::shared_weight:
        case Role::shared_bias:
            break;
    }
}

// One slice of a tensor, by its first index, with all that training adds to it.
void fold_slice(const FloatNet& floats, const Parameter& parameter, size_t slice, std::span<double> folded) {
    const auto add = [&](Role role, size_t index) {
        const std::span<const float> values = floats.values(role, parameter.layer);
        if (!values.empty()) {
            std::ranges::transform(folded, values.subspan(index * folded.size()), folded.begin(),
                                   std::plus());
        }
    };
    const auto add_factors = [&](Role role) {
        for (const uint16_t factor_row : factors_of(*floats.shape().features, slice)) {
            if (factor_row != kNoFactor) {
                add(role, factor_row);
            }
        }
    };
    std::ranges::fill(folded, 0);
    add(parameter.role, slice);
    if (parameter.role == Role::transformer_weight) {
        add_factors(Role::transformer_factor);
    } else if (parameter.role == Role::psqt_weight) {
        add_factors(Role::psqt_factor);
    } else if (parameter.role == Role::layer_weight) {
        add(Role::shared_weight, 0);
    } else if (parameter.role == Role::layer_bias) {
        add(Role::shared_bias, 0);
    }
}

template <typename Integer>
TensorClipping quantise_tensor(const FloatNet& floats, const Parameter& parameter, Storage storage,
                               std::span<Integer> integers) {
    // A weight that is the sum of two floats can miss its limit by their rounding.
    const double near_limit = parameter.limit * (1 - 1e-6);
    const double most = std::ldexp(1, storage.bits - 1) - 1;
    const bool rounds_to_even = floats.shape().lineage == Lineage::stockfish;
    TensorClipping clipping = {parameter.tensor.name, integers.size()};
    const size_t slices = parameter.tensor.shape.front();
    std::vector<double> folded(integers.size() / slices);
    auto output = integers.begin();
    for (size_t slice = 0; slice < slices; ++slice) {
        fold_slice(floats, parameter, slice, folded);
        for (const double value : folded) {
            const double scaled = value * storage.scale;
            const double rounded = rounds_to_even ? std::rint(scaled) : std::round(scaled);
            const double held = std::clamp(rounded, -most - 1, most);
            clipping.at_limit += std::abs(value) >= near_limit ? 1 : 0;
            clipping.clipped += held != rounded ? 1 : 0;
            *output++ = static_cast<Integer>(held);
        }
    }
    return clipping;
}

void dequantise_tensor(const IntegerNet& net, const train::TensorInfo& tensor, std::span<float> values) {
    const std::vector<Parameter> parameters = parameters_of(net.shape);
    const auto parameter = std::ranges::find(parameters, tensor, &Parameter::tensor);
    if (parameter == parameters.end()) {
        throw Error("the net {} has no tensor {} of that shape", net.shape.name, tensor.name);
    }
    std::ranges::fill(values, 0.0F);
    visit_integers(net, *parameter, [&](auto integers, Storage storage) {
        std::ranges::transform(integers, values.begin(),
                               [&](double integer) { return static_cast<float>(integer / storage.scale); });
    });
}

}  // namespace

QuantisedNet quantise(const FloatNet& floats) {
    QuantisedNet result = {IntegerNet(floats.shape()), {}};
    for (const Parameter& parameter : floats.parameters()) {
        visit_integers(result.net, parameter, [&](auto integers, Storage storage) {
            result.tensors.push_back(quantise_tensor(floats, parameter, storage, integers));
        });
    }
    return result;
}

train::Weights dequantise(IntegerNet net) {
    train::Weights weights = {.net = net.shape.name};
    if (net.shape.lineage == Lineage::stockfish) {
        weights.description = net.description;
    }
    for (const Parameter& parameter : parameters_of(net.shape)) {
        weights.tensors.push_back(parameter.tensor);
    }
    const auto held = std::make_shared<const IntegerNet>(std::move(net));
    weights.read = [held](const train::TensorInfo& tensor, std::span<float> values) {
        dequantise_tensor(*held, tensor, values);
    };
    return weights;
}

}  // namespace plyline::nnue
