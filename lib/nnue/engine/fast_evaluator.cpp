#include "nnue/engine/fast_evaluator.h"

#include <algorithm>
#include <utility>

#include "core/bytes.h"
#include "core/error.h"

namespace plyline::nnue {

int centipawns_of(const Shape& shape, int32_t value) {
    return static_cast<int>(int64_t{value} * 100 / shape.pawn_score);
}

FastEvaluator::PackedLayer::PackedLayer(const DenseLayer& layer, const IntegerLayer& integers, size_t stacks)
    : inputs(round_up(layer.inputs, kInputGroup)),
      outputs(round_up(layer.outputs, kOutputBlock)),
      weights(stacks * outputs * inputs),
      biases(stacks * outputs) {
    for (size_t row = 0; row < stacks * layer.outputs; ++row) {
        const size_t packed_row = row / layer.outputs * outputs + row % layer.outputs;
        const size_t lane = packed_row % kOutputBlock;
        int8_t* block = &weights[(packed_row - lane) * inputs];
        biases[packed_row] = integers.biases[row];
        for (size_t input = 0; input < layer.inputs; ++input) {
            const size_t place =
                (input / kInputGroup * kOutputBlock + lane) * kInputGroup + input % kInputGroup;
            block[place] = static_cast<int8_t>(integers.weights[row * layer.inputs + input]);
        }
    }
}

FastEvaluator::FastEvaluator(std::shared_ptr<const IntegerNet> net)
    : net_(std::move(net)),
      fixed_(net_->shape),
      kernels_(inference_kernels()),
      accumulators_(*net_, kernels_),
      has_wide_weights_(count_weights_too_wide(*net_) > 0) {
    const Shape& shape = net_->shape;
    const bool is_squared = shape.activation == Activation::clipped_squared;
    if (is_squared ? shape.layers.size() != 1 : shape.activated_width() % kKernelBytes != 0) {
        throw Error("there is no integer inference for the shape of {}", shape.name);
    }
    if (is_squared) {
        return;
    }
    size_t most_inputs = 0;
    for (size_t index = 0; index < shape.layers.size(); ++index) {
        const PackedLayer& layer =
            layers_.emplace_back(shape.layers[index], net_->layers[index], shape.stacks);
        most_inputs = std::max(most_inputs, layer.inputs);
        sums_.resize(std::max(sums_.size(), layer.outputs));
    }
    activations_ = PageBuffer<uint8_t>(most_inputs);
}

int32_t FastEvaluator::value(const chess::Position& position) {
    const Shape& shape = net_->shape;
    const size_t stack = shape.stack_of(chess::count(position.occupied()));
    const Accumulator& ours = accumulators_.sum(position, position.side_to_move());
    const Accumulator& theirs = accumulators_.sum(position, opposite(position.side_to_move()));
    int64_t total = layers_.empty() ? squared_head(ours, theirs, stack) : byte_head(ours, theirs, stack);
    if (shape.has_psqt) {
        total += static_cast<int32_t>(ours.psqt[stack] - theirs.psqt[stack]) / 2;
    }
    return fixed_.value_of(static_cast<int32_t>(total));
}

int64_t FastEvaluator::squared_head(const Accumulator& ours, const Accumulator& theirs, size_t stack) const {
    const IntegerLayer& layer = net_->layers.front();
    const size_t width = ours.sums.size();
    const int16_t* weights = &layer.weights[stack * 2 * width];
    const auto dot = has_wide_weights_ ? kernels_.wide_squared_dot : kernels_.squared_dot;
    const int64_t sum =
        int64_t{dot(ours.sums, fixed_.one, weights)} + dot(theirs.sums, fixed_.one, weights + width);
    return static_cast<int32_t>(sum) / fixed_.one + layer.biases[stack];
}

// A layer's padding inputs hold whatever came before; their weights are zero.
int64_t FastEvaluator::byte_head(const Accumulator& ours, const Accumulator& theirs, size_t stack) {
    const Shape& shape = net_->shape;
    activate_transformer(ours, activations_.data());
    activate_transformer(theirs, activations_.data() + shape.activated_width());
    int64_t bypass = 0;
    for (size_t index = 0; index < layers_.size(); ++index) {
        const PackedLayer& packed = layers_[index];
        const DenseLayer& layer = shape.layers[index];
        const size_t first_row = stack * packed.outputs;
        kernels_.dense(activations_.span().first(packed.inputs), &packed.weights[first_row * packed.inputs],
                       &packed.biases[first_row], std::span(sums_).first(packed.outputs));
        if (layer.has_skip) {
            bypass += fixed_.skip_term(index, sums_[layer.outputs - 1]);
        }
        if (layer.activation != Activation::none) {
            activate_layer(index);
        }
    }
    return sums_.front() + bypass;
}

void FastEvaluator::activate_transformer(const Accumulator& accumulator, uint8_t* outputs) const {
    if (net_->shape.activation == Activation::pairwise) {
        kernels_.multiply_halves(accumulator.sums, fixed_.one, fixed_.product_shift, outputs);
    } else {
        kernels_.clip(accumulator.sums, fixed_.one, outputs);
    }
}

void FastEvaluator::activate_layer(size_t index) {
    const DenseLayer& layer = net_->shape.layers[index];
    const FixedPoint::Layer shifts = fixed_.layers[index];
    const int32_t one = fixed_.one;
    const std::span<const int32_t> sums = std::span(sums_).first(layer.activated_outputs());
    uint8_t* output = activations_.data();
    if (layer.activation == Activation::squared_and_clipped) {
        for (const int64_t sum : sums) {
            *output++ = static_cast<uint8_t>(std::min<int64_t>(sum * sum >> shifts.square_shift, one));
        }
    }
    for (const int32_t sum : sums) {
        *output++ = static_cast<uint8_t>(std::clamp(sum >> shifts.shift, 0, one));
    }
}

}  // namespace plyline::nnue
