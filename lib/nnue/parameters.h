// The float tensors of an NNUE in training: their names, shapes, limits and starting values.
#pragma once

#include <span>
#include <vector>

#include "nnue/shape.h"
#include "train/tensor_info.h"

namespace plyline::nnue {

struct Parameter {
    train::TensorInfo tensor;
    Role role = Role::transformer_weight;
    size_t layer = 0;
    // After each step the values are clamped to plus or minus this, which may be infinite. Where a layer has
    // a shared part, its own weights are moved so that the sum keeps the limit.
    float limit = 0;
};

// Those that the shape has, from the inputs to the output.
std::vector<Parameter> parameters_of(const Shape& shape);

void initial_values(const Shape& shape, const Parameter& parameter, uint64_t seed, std::span<float> values);

// For a factorised net whose king buckets' own rows decay, and so would lose their starting values: the
// factors have those, and the rows none.
void initial_values_in_factors(const Shape& shape, const Parameter& parameter, uint64_t seed,
                               std::span<float> values);

}  // namespace plyline::nnue
