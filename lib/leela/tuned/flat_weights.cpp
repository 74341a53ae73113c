#include "leela/tuned/flat_weights.h"

#include <algorithm>
#include <cmath>

namespace plyline::leela {
namespace {

LaidTensor extents_of(const Parameter& parameter, const Layers& layers) {
    const Layer& layer = parameter.layer;
    LaidTensor laid = {.taps = 1, .inputs = 1, .outputs = padded(layer.outputs)};
    if (parameter.role == Role::kernel) {
        laid.taps = layer.side * layer.side;
        laid.inputs = padded(layer.inputs);
    } else if (parameter.role == Role::matrix) {
        const bool follows_board = layer.name == layers.value.hidden.name ||
                                   (layers.moves_left && layer.name == layers.moves_left->hidden.name);
        laid.taps = follows_board ? kSquares : 1;
        laid.inputs = padded(layer.inputs / laid.taps);
    }
    return laid;
}

// PyTorch's order is [outputs][inputs][taps].
train::LayoutMaker layouts_of(const Shape& shape) {
    return [parameters = parameters_of(shape), layers = layers_of(shape)](size_t index) {
        const Parameter& parameter = parameters[index];
        const LaidTensor laid = extents_of(parameter, layers);
        const size_t outputs = parameter.layer.outputs;
        return train::strided_layout(laid.taps * laid.inputs * laid.outputs,
                                     {outputs, parameter.tensor.size() / outputs / laid.taps, laid.taps},
                                     {1, laid.outputs, laid.inputs * laid.outputs});
    };
}

}  // namespace

FlatWeights::FlatWeights(const Shape& shape, const train::OptimiserSettings& optimiser, Team& team)
    : HostStore(stored_parameters(shape), optimiser, layouts_of(shape), team.pool()),
      team_(team),
      layers_(layers_of(shape)),
      parameters_(parameters_of(shape)) {}

LaidTensor FlatWeights::find(const Layer& layer, Role role) {
    for (size_t index = 0; index < parameters_.size(); ++index) {
        if (const Parameter& parameter = parameters_[index];
            parameter.role == role && parameter.layer.name == layer.name) {
            LaidTensor laid = extents_of(parameter, layers_);
            laid.values = values(index, train::Slot::weights).data();
            laid.gradient = parameter.is_trained() ? values(index, train::Slot::gradient).data() : nullptr;
            return laid;
        }
    }
    return {};
}

void FlatWeights::clear_gradient() {
    constexpr size_t kStretch = size_t{1} << 15;
    const std::span<float> gradient = all(train::Slot::gradient);
    team_.for_stretches(gradient.size(), kStretch,
                        [&](size_t first, size_t count) { std::fill_n(&gradient[first], count, 0.0F); });
}

void FlatWeights::update() {
    HostStore::update();
    team_.pool().run(parameters_.size(), [&](size_t index, size_t /*thread*/) {
        if (const double limit = parameters_[index].norm_limit(); limit > 0) {
            const std::span<float> kernel = values(index, train::Slot::weights);
            const auto shrink =
                static_cast<float>(std::min(1.0, limit / std::sqrt(train::sum_of_squares(kernel))));
            std::ranges::transform(kernel, kernel.begin(), [&](float weight) { return weight * shrink; });
        }
    });
}

}  // namespace plyline::leela
