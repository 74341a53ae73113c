#include "nnue/engine/quantise.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

namespace plyline::nnue {
namespace {

// Calls visit(round) with the home trainer's way of rounding, so that the choice stays out of the loops.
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

template <typename Number>
TensorClipping quantise_tensor(const FloatNet& floats, const Parameter& parameter,
                               std::span<Number> numbers) {
    const Shape& shape = floats.shape();
    const Storage storage = shape.quantisation.of(parameter.role, parameter.layer);
    // Factors have the same limit as the rows that they are added to, and a sum can miss it by its rounding.
    const int terms = parameter.role == Role::transformer_weight && shape.is_factorised ? 2 : 1;
    const double near_limit = terms * double{parameter.limit} * (1 - 1e-6);
    const double most = storage.type == NumberType::f32
                            ? std::numeric_limits<float>::max()
                            : std::ldexp(1, static_cast<int>(8 * bytes_in(storage.type)) - 1) - 1;
    size_t at_limit = 0;
    size_t clipped = 0;
    const size_t slices = parameter.tensor.shape.front();
    std::vector<double> folded(numbers.size() / slices);
    auto output = numbers.begin();
    for (size_t slice = 0; slice < slices; ++slice) {
        std::ranges::fill(folded, 0);
        floats.add_line(parameter.role, parameter.layer, slice, folded);
        with_rounding(shape, storage.type, [&](auto round) {
            for (const double value : folded) {
                const double rounded = round(value * storage.scale);
                const double held = std::clamp(rounded, -most - 1, most);
                at_limit += std::abs(value) >= near_limit ? 1 : 0;
                clipped += held != rounded ? 1 : 0;
                *output++ = static_cast<Number>(held);
            }
        });
    }
    return {parameter.tensor.name, numbers.size(), at_limit, clipped};
}

// Training holds a row and its factor each to half of what their sum may be, so a larger weight must be
// parted between them. These are the smallest factors that leave every bucket's own part within the limit.
std::vector<int32_t> needed_factors(const IntegerNet& net) {
    const Shape& shape = net.shape;
    const auto limit = static_cast<int32_t>(shape.quantisation.rows.limit * shape.quantisation.rows.scale);
    std::vector<int32_t> factors(shape.features->bucket_rows * shape.width);
    for (size_t index = 0; index < factors.size(); ++index) {
        int32_t least = 0;
        int32_t most = 0;
        for (size_t bucket = 0; bucket < shape.features->buckets; ++bucket) {
            least = std::min<int32_t>(least, net.transformer_weights[bucket * factors.size() + index]);
            most = std::max<int32_t>(most, net.transformer_weights[bucket * factors.size() + index]);
        }
        factors[index] = std::clamp(std::max(most - limit, 0) + std::min(least + limit, 0), -limit, limit);
    }
    return factors;
}

// Given a tensor's values with nothing in the factors.
void part_with_factors(const IntegerNet& net, Role role, std::span<float> values) {
    const std::vector<int32_t> factors = needed_factors(net);
    const double scale = (role == Role::transformer_factor ? 1 : -1) * net.shape.quantisation.rows.scale;
    for (size_t start = 0; start < values.size(); start += factors.size()) {
        std::ranges::transform(
            factors, values.subspan(start), &values[start],
            [&](int32_t factor, float value) { return static_cast<float>(value + factor / scale); });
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
    if (!net.shape.is_headerless()) {
        weights.description = net.description;
    }
    const auto held = std::make_shared<const IntegerNet>(std::move(net));
    weights.read = [held](const train::TensorInfo& tensor, std::span<float> values) {
        dequantise_tensor(*held, tensor, values);
    };
    return weights;
}

}  // namespace plyline::nnue
