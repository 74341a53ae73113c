#include "nnue/engine/fixed_point.h"

#include <bit>
#include <cmath>
#include <limits>

namespace plyline::nnue {
namespace {

// Stockfish's sums are this many times its value.
constexpr int32_t kSumsInValue = 16;

int activation_shift(const Shape& shape) {
    if (shape.lineage == Lineage::bullet) {
        return shape.file.activation_shift;
    }
    if (shape.activation != Activation::pairwise) {
        return 0;
    }
    const double product_of_ones = shape.transformer_scale * shape.transformer_scale;
    return static_cast<int>(
        std::lround(std::log2(product_of_ones / (shape.product_scale * shape.hidden_scale))));
}

}  // namespace

TransformerArithmetic::TransformerArithmetic(const Shape& shape)
    : ceiling(static_cast<int16_t>(std::lround(shape.transformer_scale * shape.transformer_ceiling))),
      multiplies(shape.activation != Activation::clipped),
      shift(activation_shift(shape)),
      spare_bits(shape.doubles_transformer ? 1 : 0) {}

StockfishArithmetic::StockfishArithmetic(const Shape& shape)
    : output_scale(kSumsInValue * std::llround(shape.score_scale)),
      divides_psqt_apart(shape.divides_psqt_apart) {
    constexpr int kActivationBits = std::bit_width(unsigned{kCeiling});
    for (const DenseLayer& layer : shape.layers) {
        const int shift = std::ilogb(layer.weight_scale);
        layers.push_back({shift, 2 * shift + kActivationBits, std::llround(layer.bias_scale)});
    }
}

int32_t StockfishArithmetic::value_of(int32_t sum, int32_t psqt) const {
    const auto positional = static_cast<int32_t>(sum * output_scale / layers.back().sum_of_one);
    if (divides_psqt_apart) {
        return positional / kSumsInValue + psqt / kSumsInValue;
    }
    return static_cast<int32_t>(int64_t{positional} + psqt) / kSumsInValue;
}

size_t count_weights_too_wide(const IntegerNet& net) {
    const TransformerArithmetic transformer(net.shape);
    if (net.layers.size() > 1 || !transformer.multiplies || transformer.shift > 0) {
        return 0;
    }
    const int64_t widest = std::numeric_limits<int16_t>::max() / transformer.ceiling;
    return std::ranges::count_if(net.layers.front().weights,
                                 [&](int64_t weight) { return std::abs(weight) > widest; });
}

}  // namespace plyline::nnue
