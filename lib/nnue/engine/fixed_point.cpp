#include "nnue/engine/fixed_point.h"

#include <cmath>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

namespace plyline::nnue {
namespace {

constexpr long double kRoundingError = 1e-14L;

// A scale such as 16384/255 is not exact as a double. This finds the fraction again, by its continued
// fraction.
std::optional<std::pair<long double, long double>> simple_fraction(long double value) {
    constexpr long double kLargestProduct = 1e12L;  // Beyond it, some fraction is that near by chance.
    std::pair<long double, long double> before = {0, 1};
    std::pair<long double, long double> now = {1, 0};
    long double rest = value;
    while (std::isfinite(rest)) {
        const long double whole = std::floor(rest);
        rest = 1 / (rest - whole);
        before = std::exchange(now, {whole * now.first + before.first, whole * now.second + before.second});
        if (now.first * now.second > kLargestProduct) {
            break;
        }
        if (std::abs(now.first / now.second / value - 1) < kRoundingError) {
            return now;
        }
    }
    return std::nullopt;
}

}  // namespace

TransformerArithmetic::TransformerArithmetic(const Shape& shape)
    : ceiling(static_cast<int16_t>(std::lround(shape.quantisation.rows.scale * shape.activation.ceiling))),
      multiplies(shape.activation.kind != TransformerActivation::crelu),
      shift(shape.quantisation.activation_shift),
      spare_bits(shape.quantisation.doubles_transformer ? 1 : 0) {}

Ratio::Ratio(long double multiplier, long double divisor) {
    if (std::abs(multiplier / divisor - 1) < kRoundingError) {
        return;
    }
    if (multiplier != std::floor(multiplier) || divisor != std::floor(divisor)) {
        std::tie(multiplier, divisor) =
            simple_fraction(multiplier / divisor).value_or(std::pair(multiplier, divisor));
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
    if (net.shape.head.operations.size() > 1 || !transformer.multiplies || transformer.shift > 0) {
        return 0;
    }
    const int64_t widest = std::numeric_limits<int16_t>::max() / transformer.ceiling;
    return std::ranges::count_if(net.layers.front().weights,
                                 [&](int64_t weight) { return std::abs(weight) > widest; });
}

}  // namespace plyline::nnue
