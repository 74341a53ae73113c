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
    explicit FloatNet(const train::Weights& weights) : FloatNet(parse_shape(weights.net), weights) {}
    FloatNet(Shape shape, const train::Weights& weights);

    const Shape& shape() const { return shape_; }
    const Parameters& parameters() const { return parameters_; }

    // Adds one line of a parameter to `sums`, with all that training adds to it, unless the shape has no such
    // parameter.
    void add_line(Role role, size_t layer, size_t line, std::span<double> sums) const;

    // All of such a parameter.
    std::vector<float> folded(Role role, size_t layer) const;

    // For the side to move, in the engine's units.
    double evaluate(const ActiveRows& rows) const;

private:
    std::vector<double> sum_rows(const ActiveRows::View& view, Role own, Role relation, size_t width) const;
    void apply_layer(size_t layer, size_t stack, const double* inputs, std::span<double> outputs) const;

    Shape shape_;
    Parameters parameters_;
    HeadProgram program_;
    std::vector<std::vector<float>> values_;
};

}  // namespace plyline::nnue
