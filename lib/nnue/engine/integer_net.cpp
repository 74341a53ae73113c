#include "nnue/engine/integer_net.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace plyline::nnue {

IntegerNet::IntegerNet(Shape net_shape)
    : shape(std::move(net_shape)),
      transformer_weights(shape.features->rows() * shape.width),
      transformer_biases(shape.width),
      psqt_weights(shape.has_psqt ? shape.features->rows() * shape.stacks : 0) {
    for (const DenseLayer& layer : shape.layers) {
        layers.push_back({std::vector<int16_t>(shape.stacks * layer.outputs * layer.inputs),
                          std::vector<int32_t>(shape.stacks * layer.outputs)});
    }
}

IntegerTypes integer_types(const Shape& shape) {
    return shape.lineage == Lineage::bullet ? IntegerTypes{16, 16} : IntegerTypes{8, 32};
}

FixedPoint::FixedPoint(const Shape& shape)
    : one(static_cast<int16_t>(shape.transformer_scale)),
      product_shift(std::bit_width(static_cast<unsigned>(one))),
      score_scale(std::llround(shape.score_scale)) {
    for (const DenseLayer& layer : shape.layers) {
        const int shift = std::ilogb(layer.weight_scale);
        layers.push_back({shift, 2 * shift + product_shift, std::llround(layer.bias_scale)});
    }
}

size_t count_weights_too_wide(const IntegerNet& net) {
    if (net.shape.activation != Activation::clipped_squared) {
        return 0;
    }
    const int widest = std::numeric_limits<int16_t>::max() / FixedPoint(net.shape).one;
    return std::ranges::count_if(net.layers.front().weights,
                                 [&](int weight) { return std::abs(weight) > widest; });
}

}  // namespace plyline::nnue
