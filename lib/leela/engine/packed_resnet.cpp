#include "leela/engine/packed_resnet.h"

#include <algorithm>
#include <utility>

#include "leela/tuned/team.h"
#include "leela/tuned/winograd_points.h"

namespace plyline::leela {

PackedLayer::PackedLayer(const FloatNet& net, const Layer& layer)
    : inputs(layer.inputs), outputs(layer.outputs), matrices(layer.side > 1 ? kPoints : 1) {
    LayerValues values = net[layer].folded(outputs);
    const size_t columns = padded(outputs);
    biases = std::move(values.biases);
    biases.resize(columns);

    const size_t taps = layer.fan_in() / inputs;
    std::vector<float> transposed(layer.fan_in() * columns);
    auto weight = values.weights.begin();
    for (size_t output = 0; output < outputs; ++output) {
        for (size_t input = 0; input < inputs; ++input) {
            for (size_t tap = 0; tap < taps; ++tap) {
                transposed[(tap * inputs + input) * columns + output] = *weight++;
            }
        }
    }
    if (taps == 1) {
        matrices.front().pack(kernels::view_of(transposed.data(), inputs, columns),
                              kernels::Precision::float32);
        return;
    }
    WinogradPoints points(inputs, columns);
    points.reshape(inputs, columns);
    board_kernels().kernel_to_points(tap_cells(transposed.data(), inputs, columns, 0), points.cells(0),
                                     inputs * columns);
    for (size_t point = 0; point < kPoints; ++point) {
        matrices[point].pack(points[point], kernels::Precision::float32);
    }
}

PackedResNet pack_resnet(const FloatNet& net) {
    const Layers layers = layers_of(net.shape);
    PackedResNet packed = {.stem = {net, layers.stem},
                           .policy_hidden = {net, layers.policy_hidden},
                           .policy_output = {net, layers.policy_output},
                           .value = {net, layers.value}};
    if (layers.moves_left) {
        packed.moves_left.emplace(net, *layers.moves_left);
    }
    for (const BlockLayers& block : layers.blocks) {
        packed.blocks.push_back({.first = {net, block.first}, .second = {net, block.second}});
        if (block.squeeze) {
            packed.blocks.back().squeeze.emplace(net, *block.squeeze);
            packed.blocks.back().excite.emplace(net, *block.excite);
        }
    }
    for (const Layer* layer : layers.all()) {
        size_t& widest = layer->side > 0 ? packed.widest_board : packed.widest_vector;
        widest = std::max(widest, padded(std::max(layer->inputs, layer->outputs)));
    }
    return packed;
}

}  // namespace plyline::leela
