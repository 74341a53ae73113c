#include "nnue/engine/fixed_point.h"

#include <cmath>
#include <limits>

namespace plyline::nnue {

TransformerArithmetic::TransformerArithmetic(const Shape& shape)
    : ceiling(static_cast<int16_t>(std::lround(shape.quantisation.rows.scale * shape.activation.ceiling))),
      multiplies(shape.activation.kind != TransformerActivation::crelu),
      shift(shape.quantisation.activation_shift),
      spare_bits(shape.quantisation.doubles_transformer ? 1 : 0) {}

Ratio::Ratio(long double multiplier, long double divisor) {
    constexpr long double kRoundingError = 1e-12L;
    if (std::abs(multiplier / divisor - 1) < kRoundingError) {
        return;
    }
    while (multiplier != std::floor(multiplier) || divisor != std::floor(divisor)) {
        multiplier *= 2;
        divisor *= 2;
    }
    multiplier_ = static_cast<Huge>(multiplier);
    divisor_ = static_cast<Huge>(divisor);
    const int shift = std::ilogb(divisor / multiplier);
    shift_ = shift > 0 && shift < 31 && multiplier_ << shift == divisor_ ? shift : -1;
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
