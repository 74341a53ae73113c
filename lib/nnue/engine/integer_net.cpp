#include "nnue/engine/integer_net.h"

#include <algorithm>
#include <array>
#include <utility>

namespace plyline::nnue {

IntegerNet::IntegerNet(Shape net_shape)
    : shape(std::move(net_shape)),
      transformer_weights(shape.features->rows() * shape.width),
      transformer_biases(shape.width),
      psqt_weights(shape.has_psqt ? shape.features->rows() * shape.stacks : 0),
      relation_psqt(shape.has_psqt ? shape.features->relation_rows() * shape.stacks : 0),
      layers(shape.layers.size()) {
    if (shape.features->has_relations()) {
        relation_weights = PageBuffer<int16_t>(shape.features->relation_rows() * shape.width);
    }
    for (size_t index = 0; index < layers.size(); ++index) {
        const auto make = [&](Role role, size_t count, auto& integers, auto& floats) {
            storage_of(shape, role, index).type == NumberType::f32 ? floats.resize(count)
                                                                   : integers.resize(count);
        };
        const size_t rows = shape.stacks * shape.layers[index].outputs;
        IntegerLayer& layer = layers[index];
        make(Role::layer_weight, rows * shape.layers[index].inputs, layer.weights, layer.float_weights);
        make(Role::layer_bias, rows, layer.biases, layer.float_biases);
    }
}

Storage storage_of(const Shape& shape, Role role, size_t layer) {
    for (const StoredTensor& tensor : shape.file.tensors) {
        if (tensor.role == role && tensor.layer == layer) {
            return {tensor.type, tensor.scale};
        }
    }
    switch (role) {
        case Role::relation_weight:
            return {NumberType::i8, shape.transformer_scale};
        case Role::psqt_weight:
        case Role::relation_psqt:
            return {NumberType::i32, shape.psqt_scale};
        case Role::layer_weight:
            return {NumberType::i8, shape.layers[layer].weight_scale};
        case Role::layer_bias:
            return {NumberType::i32, shape.layers[layer].bias_scale};
        default:
            return {NumberType::i16, shape.transformer_scale};
    }
}

size_t bytes_in(NumberType type) {
    constexpr std::array kBytes = {sizeof(int8_t), sizeof(int16_t), sizeof(int32_t), sizeof(float)};
    return kBytes[static_cast<size_t>(type)];
}

}  // namespace plyline::nnue
