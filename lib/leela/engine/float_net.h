// A Leela net's weights in memory, as training has them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "leela/input_format.h"
#include "leela/parameters.h"
#include "train/net_formats.h"

namespace plyline::leela {

// What a layer's Finish does not have is empty.
struct LayerValues {
    std::vector<float> weights;
    std::vector<float> biases;
    std::vector<float> scales;
    std::vector<float> shifts;
    std::vector<float> means;
    std::vector<float> variances;

    std::vector<float>& operator[](Role role);
    const std::vector<float>& operator[](Role role) const;

    // A batch norm.
    bool has_norm() const { return !means.empty(); }

    // What the batch norm multiplies an output by.
    double gain(size_t output) const;

    // The same function with weights and biases alone.
    LayerValues folded(size_t outputs) const;
};

struct FloatNet {
    Shape shape;
    std::optional<std::string> description;
    std::map<std::string, LayerValues> layers;  // By the names of layers_of(shape).

    const LayerValues& operator[](const Layer& layer) const { return layers.at(layer.name); }
    LayerValues& operator[](const Layer& layer) { return layers[layer.name]; }
    InputFormat input_format() const { return *input_format_numbered(shape.input_format); }
};

FloatNet float_net_of(const train::Weights& weights);
train::Weights weights_of(FloatNet net);

// Changes the stem's weights of the rule-50 plane, so that it gives the same sums at another scale.
void change_rule50_scale(const Layer& layer, LayerValues& stem, InputFormat format, Rule50Scale from,
                         Rule50Scale to);

// Scales each kernel that is beyond its limit down to it, and has a batch norm make up for that. The answers
// stay the same, where the first step of training would have cut the kernel without amends.
void fit_norm_limits(FloatNet& net);

}  // namespace plyline::leela
