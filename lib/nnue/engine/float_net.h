// An NNUE's float weights as training leaves them, factors and shared parts apart, and a plain forward pass.
#pragma once

#include <span>
#include <vector>

#include "nnue/engine/active_rows.h"
#include "nnue/parameters.h"
#include "train/net_formats.h"

namespace plyline::nnue {

class FloatNet {
public:
    // Throws Error if a value is not finite.
    explicit FloatNet(const train::Weights& weights);

    const Shape& shape() const { return shape_; }
    const std::vector<Parameter>& parameters() const { return parameters_; }

    // Empty if the shape has no such tensor.
    std::span<const float> values(Role role, size_t layer = 0) const;

    // For the side to move, in the engine's units.
    double evaluate(const ActiveRows& rows) const;

private:
    std::vector<double> sum_rows(const ActiveRows::View& view, Role own, Role factor, Role relation,
                                 size_t width) const;
    std::vector<double> apply_layer(size_t index, size_t stack, std::span<const double> inputs) const;

    Shape shape_;
    std::vector<Parameter> parameters_;
    std::vector<std::vector<float>> values_;
};

}  // namespace plyline::nnue
