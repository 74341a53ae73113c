#include "nnue/engine/bullet_head.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "nnue/engine/fixed_point.h"

namespace plyline::nnue {
namespace {

__extension__ using Huge = __int128;

int64_t whole(double scale) {
    return static_cast<int64_t>(scale);
}

// Towards zero. What 64 bits cannot hold is far beyond the 32 that matter.
int64_t rescale(int64_t value, Huge multiplier, Huge divisor) {
    constexpr Huge kFar = Huge{1} << 62;
    const Huge product = value * multiplier;
    if (product > -kFar && product < kFar && divisor < kFar) {
        return static_cast<int64_t>(product) / static_cast<int64_t>(divisor);  // Several times as fast.
    }
    return static_cast<int64_t>(std::clamp(product / divisor, -kFar, kFar));
}

template <typename Weight>
float float_dot(std::span<const float> inputs, const Weight* weights) {
    float sum = 0;
    for (size_t input = 0; input < inputs.size(); ++input) {
        sum += inputs[input] * static_cast<float>(weights[input]);
    }
    return sum;
}

// Unsigned, so that it may wrap round.
int64_t integer_dot(std::span<const int32_t> inputs, const int32_t* weights) {
    uint64_t sum = 0;
    for (size_t input = 0; input < inputs.size(); ++input) {
        sum += static_cast<uint64_t>(int64_t{inputs[input]} * weights[input]);
    }
    return static_cast<int64_t>(sum);
}

}  // namespace

BulletHead::BulletHead(const IntegerNet& net) : net_(net) {
    const TransformerArithmetic transformer(net.shape);
    const int64_t one = transformer.ceiling;
    first_unit_ = {transformer.multiplies ? one * one : one, int64_t{1} << transformer.shift};
}

int32_t BulletHead::evaluate(std::span<const int32_t> activations, size_t stack) {
    integers_.assign(activations.begin(), activations.end());
    unit_ = first_unit_;
    is_float_ = false;
    multiply(0, stack);
    return run_from_first_sums(stack);
}

int32_t BulletHead::finish(std::span<const int32_t> sums, size_t stack) {
    integers_.assign(sums.begin(), sums.end());
    unit_ = first_unit_;
    is_float_ = false;
    return run_from_first_sums(stack);
}

int32_t BulletHead::finish_single_layer(int32_t sum, size_t stack) {
    if (net_.layers.front().biases.empty()) {
        return finish(std::array{sum}, stack);
    }
    unit_ = first_unit_;
    return scale_to_value(with_bias(sum, 0, stack));
}

int32_t BulletHead::run_from_first_sums(size_t stack) {
    const Shape& shape = net_.shape;
    add_biases(0, stack);
    for (size_t index = 1; index < shape.layers.size(); ++index) {
        is_float_ ? activate_floats(shape.layers[index - 1].activation) : activate_integers(index - 1);
        multiply(index, stack);
        add_biases(index, stack);
    }
    if (is_float_) {
        constexpr double kLargest = std::numeric_limits<int32_t>::max();
        const double value = floats_.front() * static_cast<float>(shape.score_scale);
        return std::isnan(value) ? 0 : static_cast<int32_t>(std::clamp(value, -kLargest, kLargest));
    }
    return scale_to_value(integers_.front());
}

// Engines multiply before they divide, some of them in 32 bits.
int32_t BulletHead::scale_to_value(int32_t sum) {
    const Shape& shape = net_.shape;
    const int64_t scaled = sum * whole(shape.score_scale);
    raise_peak(peaks_.sum, scaled);
    return static_cast<int32_t>(scaled / whole(shape.layers.back().bias_scale));
}

void BulletHead::turn_to_floats(double one) {
    const auto factor = static_cast<float>(1 / one);
    floats_.clear();
    for (const int32_t integer : integers_) {
        floats_.push_back(static_cast<float>(integer) * factor);
    }
    is_float_ = true;
}

void BulletHead::multiply(size_t index, size_t stack) {
    const DenseLayer& layer = net_.shape.layers[index];
    const IntegerLayer& stored = net_.layers[index];
    if (!is_float_ && stored.weights.empty()) {
        turn_to_floats(unit_.real());
    }
    spare_integers_.clear();
    spare_floats_.clear();
    for (size_t output = 0; output < layer.outputs; ++output) {
        const size_t start = (stack * layer.outputs + output) * layer.inputs;
        if (is_float_) {
            const float sum = stored.weights.empty() ? float_dot(floats_, &stored.float_weights[start])
                                                     : float_dot(floats_, &stored.weights[start]);
            spare_floats_.push_back(sum / static_cast<float>(layer.weight_scale));
        } else {
            spare_integers_.push_back(peaks_.hold_in_32_bits(integer_dot(integers_, &stored.weights[start])));
        }
    }
    integers_.swap(spare_integers_);
    floats_.swap(spare_floats_);
}

// Integer sums are first brought to their biases' scale. Those of squares so lose their extra factor.
int32_t BulletHead::with_bias(int32_t sum, size_t index, size_t row) {
    const DenseLayer& layer = net_.shape.layers[index];
    const int64_t rescaled = rescale(sum, Huge{whole(layer.bias_scale)} * unit_.denominator,
                                     Huge{whole(layer.weight_scale)} * unit_.numerator);
    return peaks_.hold_in_32_bits(rescaled + net_.layers[index].biases[row]);
}

void BulletHead::add_biases(size_t index, size_t stack) {
    const DenseLayer& layer = net_.shape.layers[index];
    const IntegerLayer& stored = net_.layers[index];
    if (!is_float_ && stored.biases.empty()) {
        turn_to_floats(unit_.real() * layer.weight_scale);
    }
    for (size_t output = 0; output < layer.outputs; ++output) {
        const size_t row = stack * layer.outputs + output;
        if (is_float_) {
            const float bias =
                stored.biases.empty() ? stored.float_biases[row] : static_cast<float>(stored.biases[row]);
            floats_[output] += bias / static_cast<float>(layer.bias_scale);
        } else {
            integers_[output] = with_bias(integers_[output], index, row);
        }
    }
}

void BulletHead::activate_integers(size_t index) {
    const DenseLayer& layer = net_.shape.layers[index];
    const int64_t one = whole(net_.shape.hidden_scale);
    const size_t count = integers_.size();
    integers_.resize(layer.activations());
    for (size_t output = 0; output < count; ++output) {
        const int64_t value = std::clamp(integers_[output] * one / whole(layer.bias_scale), -one, one);
        const auto clipped = static_cast<int32_t>(std::max<int64_t>(value, 0));
        if (layer.activation == Activation::squared_and_clipped) {
            integers_[output] = static_cast<int32_t>(value * value / one);
            integers_[count + output] = clipped;
        } else {
            integers_[output] = layer.activation == Activation::clipped ? clipped : clipped * clipped;
        }
    }
    unit_ = {layer.activation == Activation::clipped_squared ? one * one : one};
}

void BulletHead::activate_floats(Activation activation) {
    const size_t count = floats_.size();
    for (size_t output = 0; output < count; ++output) {
        const float value = floats_[output];
        const float clipped = std::clamp(value, 0.0F, 1.0F);
        if (activation == Activation::squared_and_clipped) {
            floats_[output] = std::min(value * value, 1.0F);
            floats_.push_back(clipped);
        } else {
            floats_[output] = activation == Activation::clipped ? clipped : clipped * clipped;
        }
    }
}

}  // namespace plyline::nnue
