#include "nnue/engine/factoring.h"

#include <functional>
#include <memory>

#include "core/collect.h"

namespace plyline::nnue {

TensorValues zero_values(const Parameters& parameters) {
    return map_to_vector(parameters,
                         [](const Parameter& one) { return std::vector<float>(one.tensor.size()); });
}

train::Weights weights_of(const Shape& shape, TensorValues values) {
    const Parameters parameters(shape);
    return {.net = shape.name,
            .tensors = parameters.tensors(),
            .read = [parameters, held = std::make_shared<const TensorValues>(std::move(values))](
                        const train::TensorInfo& tensor, std::span<float> target) {
                std::ranges::copy((*held)[parameters.index_of(tensor)], target.begin());
            }};
}

void subtract_factors(const Shape& shape, std::span<const float> factors, std::span<float> rows) {
    for (size_t row = 0; row < shape.features->rows(); ++row) {
        if (const size_t factor = factors_of(*shape.features, row)[0]; factor != kNoFactor) {
            const std::span<float> own = rows.subspan(row * shape.width, shape.width);
            std::ranges::transform(own, factors.subspan(factor * shape.width), own.begin(), std::minus());
        }
    }
}

void part_with_factors(const Shape& shape, TensorValues& values) {
    if (const std::optional<size_t> index = Parameters(shape).index_of(Role::transformer_factor)) {
        std::vector<float>& rows = values.front();
        values[*index] =
            needed_factors<float, float>(shape, rows, static_cast<float>(shape.quantisation.rows.limit));
        subtract_factors(shape, values[*index], rows);
    }
}

}  // namespace plyline::nnue
