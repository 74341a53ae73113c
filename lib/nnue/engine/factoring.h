// Makes a net for training of one whose factors have been added in.
#pragma once

#include <algorithm>
#include <vector>

#include "nnue/parameters.h"
#include "train/net_formats.h"

namespace plyline::nnue {

// By parameter.
using TensorValues = std::vector<std::vector<float>>;

TensorValues zero_values(const Parameters& parameters);
train::Weights weights_of(const Shape& shape, TensorValues values);

// Training holds a row and its factor each to half of what their sum may be, so a larger weight must be
// parted between them. Given the piece rows, these are the smallest factors that leave each within `limit`.
template <typename Number, typename Stored>
std::vector<Number> needed_factors(const Shape& shape, std::span<const Stored> rows, Number limit) {
    std::vector<Number> least(shape.features->factor_rows * shape.width);
    std::vector<Number> most(least.size());
    for (size_t row = 0; row < shape.features->rows(); ++row) {
        const size_t factor = factors_of(*shape.features, row)[0];
        for (size_t unit = 0; factor != kNoFactor && unit < shape.width; ++unit) {
            const size_t place = factor * shape.width + unit;
            least[place] = std::min<Number>(least[place], rows[row * shape.width + unit]);
            most[place] = std::max<Number>(most[place], rows[row * shape.width + unit]);
        }
    }
    std::ranges::transform(least, most, most.begin(), [&](Number low, Number high) {
        return std::clamp(std::max<Number>(high - limit, 0) + std::min<Number>(low + limit, 0), -limit,
                          limit);
    });
    return most;
}

void subtract_factors(const Shape& shape, std::span<const float> factors, std::span<float> rows);

// For values whose factors are 0, if the shape has any.
void part_with_factors(const Shape& shape, TensorValues& values);

}  // namespace plyline::nnue
