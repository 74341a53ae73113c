// The float tensors of an NNUE in training: their names, shapes, limits and starting values.
#pragma once

#include <span>
#include <vector>

#include "nnue/description/shape.h"
#include "train/model/parameter.h"

namespace plyline::nnue {

struct Parameter : train::Parameter {
    Role role = Role::transformer_weight;
    size_t layer = 0;
};

// Those that a shape has, in the order of their roles, and those of the head layer by layer.
class Parameters : public std::vector<Parameter> {
public:
    explicit Parameters(const Shape& shape);

    // Nothing if the shape has none.
    std::optional<size_t> index_of(Role role, size_t layer = 0) const;
    // The factor or the shared part that training adds to this one.
    std::optional<size_t> addend_of(const Parameter& parameter) const;
    // Throws Error if there is none.
    size_t index_of(const train::TensorInfo& tensor) const;

    std::vector<train::TensorInfo> tensors() const;

private:
    std::string net_;
};

// Calls visit(line) for each line of its addend that is added to this line of a parameter. A line is a piece
// row, or all that one stack has of a layer.
template <typename Visit>
void for_each_added_line(const Shape& shape, Role role, size_t line, const Visit& visit) {
    for (const size_t added :
         is_dense(role) ? std::array<uint16_t, 2>{0, kNoFactor} : factors_of(*shape.features, line)) {
        if (added != kNoFactor) {
            visit(added);
        }
    }
}

void initial_values(const Shape& shape, const Parameter& parameter, uint64_t seed, std::span<float> values);

// For a factorised net whose king buckets' own rows decay, and so would lose their starting values: the
// factors have those, and the rows none.
void initial_values_in_factors(const Shape& shape, const Parameter& parameter, uint64_t seed,
                               std::span<float> values);

}  // namespace plyline::nnue
