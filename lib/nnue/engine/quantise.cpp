#include "nnue/engine/quantise.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "nnue/engine/factoring.h"

namespace plyline::nnue {
namespace {

// Calls visit(round) with the original trainer's way of rounding, so that the choice stays out of the loops.
template <typename Visit>
void with_rounding(const Shape& shape, NumberType type, const Visit& visit) {
    if (type == NumberType::f32) {
        visit([](double value) { return value; });
    } else if (shape.quantisation.rounding == RoundingMode::half_to_even) {
        visit([](double value) { return std::rint(value); });
    } else if (shape.quantisation.rounding == RoundingMode::truncate) {
        visit([](double value) { return std::trunc(value); });
    } else {
        visit([](double value) { return std::round(value); });
    }
}

// A block of relations may have a narrower type than the others.
NumberType type_of_line(const Shape& shape, const Parameter& parameter, size_t line) {
    const std::vector<NumberType>& types = shape.quantisation.relation_types;
    for (size_t block = 0; parameter.role == Role::relation_weight && block < types.size(); ++block) {
        if (line < shape.features->relations[block].rows) {
            return types[block];
        }
        line -= shape.features->relations[block].rows;
    }
    return shape.quantisation.of(parameter.role, parameter.layer).type;
}

template <typename Number>
TensorClipping quantise_tensor(const FloatNet& floats, const Parameter& parameter,
                               std::span<Number> numbers) {
    const Shape& shape = floats.shape();
    const Storage storage = shape.quantisation.of(parameter.role, parameter.layer);
    // Factors have the same limit as the rows that they are added to, and a sum can miss it by its rounding.
    const int terms = parameter.role == Role::transformer_weight && shape.is_factorised ? 2 : 1;
    const double near_limit = terms * double{parameter.limit} * (1 - 1e-6);
    const double far_limit =
        near_limit * (1 + 1e-5) + (storage.type == NumberType::f32 ? 0 : 0.6 / storage.scale);
    size_t at_limit = 0;
    size_t clipped = 0;
    size_t beyond_limit = 0;
    const size_t slices = parameter.tensor.shape.front();
    std::vector<double> folded(numbers.size() / slices);
    auto output = numbers.begin();
    for (size_t slice = 0; slice < slices; ++slice) {
        const double most = largest_of(type_of_line(shape, parameter, slice));
        std::ranges::fill(folded, 0);
        floats.add_line(parameter.role, parameter.layer, slice, folded);
        with_rounding(shape, storage.type, [&](auto round) {
            for (const double value : folded) {
                const double rounded = round(value * storage.scale);
                const double held = std::clamp(rounded, -most - 1, most);
                at_limit += std::abs(value) >= near_limit ? 1 : 0;
                beyond_limit += std::abs(value) > far_limit ? 1 : 0;
                clipped += held != rounded ? 1 : 0;
                *output++ = static_cast<Number>(held);
            }
        });
    }
    return {parameter.tensor.name, numbers.size(), at_limit, clipped, beyond_limit};
}

// Given a tensor's values with nothing in the factors. They are found in integers, so that the sums stay
// such.
void part_with_factors(const IntegerNet& net, Role role, std::span<float> values) {
    const Storage& storage = net.shape.quantisation.rows;
    const auto limit = static_cast<int32_t>(storage.limit * storage.scale);
    const std::vector<int32_t> integers =
        needed_factors<int32_t, int16_t>(net.shape, net.transformer_weights.span(), limit);
    std::vector<float> factors(integers.size());
    std::ranges::transform(integers, factors.begin(),
                           [&](int32_t factor) { return static_cast<float>(factor / storage.scale); });
    if (role == Role::transformer_factor) {
        std::ranges::copy(factors, values.begin());
    } else {
        subtract_factors(net.shape, factors, values);
    }
}

void dequantise_tensor(const IntegerNet& net, const train::TensorInfo& tensor, std::span<float> values) {
    const Shape& shape = net.shape;
    const Parameters parameters(shape);
    const Parameter& parameter = parameters[parameters.index_of(tensor)];
    const Role role = parameter.role;
    std::ranges::fill(values, 0.0F);
    visit_tensor(net, role, parameter.layer, [&](auto numbers) {
        const Storage storage = shape.quantisation.of(role, parameter.layer);
        // A float that fell just short of its integer would be truncated to the one before.
        const double margin =
            shape.quantisation.rounding == RoundingMode::truncate && storage.type != NumberType::f32
                ? 1.0 / 64
                : 0;
        std::ranges::transform(numbers, values.begin(), [&](double number) {
            return static_cast<float>((number + std::copysign(margin, number)) / storage.scale);
        });
    });
    if (shape.is_factorised && std::isfinite(shape.quantisation.rows.limit) &&
        (role == Role::transformer_weight || role == Role::transformer_factor)) {
        part_with_factors(net, role, values);
    }
}

}  // namespace

QuantisedNet quantise(const FloatNet& floats) {
    QuantisedNet result = {IntegerNet(floats.shape()), {}};
    for (const Parameter& parameter : floats.parameters()) {
        visit_tensor(result.net, parameter.role, parameter.layer, [&](auto numbers) {
            result.tensors.push_back(quantise_tensor(floats, parameter, numbers));
        });
    }
    return result;
}

train::Weights dequantise(IntegerNet net) {
    train::Weights weights = {
        .net = net.shape.name, .tensors = Parameters(net.shape).tensors(), .padding = net.padding};
    if (!net.shape.needs_shape_file()) {
        weights.description = net.description;
    }
    const auto held = std::make_shared<const IntegerNet>(std::move(net));
    weights.read = [held](const train::TensorInfo& tensor, std::span<float> values) {
        dequantise_tensor(*held, tensor, values);
    };
    return weights;
}

}  // namespace plyline::nnue
