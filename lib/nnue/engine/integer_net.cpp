#include "nnue/engine/integer_net.h"

#include <utility>

namespace plyline::nnue {

IntegerNet::IntegerNet(Shape net_shape)
    : shape(std::move(net_shape)),
      transformer_weights(shape.features->rows() * shape.width),
      relation_weights(shape.features->relation_rows() * shape.width),
      transformer_biases(shape.width),
      psqt_weights(shape.has_psqt ? shape.features->rows() * shape.stacks : 0),
      relation_psqt(shape.has_psqt ? shape.features->relation_rows() * shape.stacks : 0),
      layers(shape.head.layers.size()) {
    for (size_t index = 0; index < layers.size(); ++index) {
        const auto make = [&](Role role, size_t count, auto& integers, auto& floats) {
            shape.quantisation.of(role, index).type == NumberType::f32 ? floats.resize(count)
                                                                       : integers.resize(count);
        };
        const size_t rows = shape.stacks * shape.head.layers[index].outputs;
        IntegerLayer& layer = layers[index];
        make(Role::layer_weight, rows * shape.head.layers[index].inputs, layer.weights, layer.float_weights);
        make(Role::layer_bias, rows, layer.biases, layer.float_biases);
    }
}

}  // namespace plyline::nnue
