#include "nnue/engine/fast_evaluator.h"

#include <algorithm>
#include <utility>

#include "core/bytes.h"

namespace plyline::nnue {

FastEvaluator::PackedLayer::PackedLayer(const DenseLayer& layer, std::span<const int32_t> own_weights,
                                        std::span<const int32_t> own_biases, size_t stacks)
    : inputs(round_up(layer.inputs, kInputGroup)),
      outputs(round_up(layer.outputs, kOutputBlock)),
      weights(stacks * outputs * inputs),
      biases(stacks * outputs) {
    for (size_t row = 0; row < stacks * layer.outputs; ++row) {
        const size_t packed_row = row / layer.outputs * outputs + row % layer.outputs;
        const size_t lane = packed_row % kOutputBlock;
        int8_t* block = &weights[(packed_row - lane) * inputs];
        biases[packed_row] = own_biases.empty() ? 0 : own_biases[row];
        for (size_t input = 0; input < layer.inputs; ++input) {
            const size_t place =
                (input / kInputGroup * kOutputBlock + lane) * kInputGroup + input % kInputGroup;
            block[place] = static_cast<int8_t>(own_weights[row * layer.inputs + input]);
        }
    }
}

FastEvaluator::Path FastEvaluator::choose_path(const IntegerNet& net) {
    const TransformerArithmetic transformer(net.shape);
    const NumberType type = storage_of(net.shape, Role::layer_weight).type;
    if (type == NumberType::i8 && std::in_range<uint8_t>(transformer.ceiling) &&
        std::in_range<int8_t>(transformer.largest_activation())) {
        return Path::bytes;
    }
    const bool sums_products = net.layers.size() == 1 && transformer.multiplies && transformer.shift == 0;
    return sums_products && type != NumberType::f32 && count_weights_too_wide(net) == 0 ? Path::products
                                                                                        : Path::plain;
}

FastEvaluator::FastEvaluator(std::shared_ptr<const IntegerNet> net)
    : Evaluator(net->shape.pawn_score),
      net_(std::move(net)),
      transformer_(net_->shape),
      stockfish_(net_->shape),
      bullet_(*net_),
      path_(choose_path(*net_)),
      kernels_(inference_kernels()),
      accumulators_(*net_, kernels_) {
    const Shape& shape = net_->shape;
    const IntegerLayer& first = net_->layers.front();
    if (shape.lineage == Lineage::stockfish) {
        for (size_t index = 0; index < shape.layers.size(); ++index) {
            layers_.emplace_back(shape.layers[index], net_->layers[index].weights, net_->layers[index].biases,
                                 shape.stacks);
        }
    } else if (path_ == Path::bytes) {
        layers_.emplace_back(shape.layers.front(), first.weights, std::span<const int32_t>(), shape.stacks);
    } else if (path_ == Path::products) {
        product_weights_.assign(first.weights.begin(), first.weights.end());
    }
    size_t all_inputs = kKernelBytes;
    for (const PackedLayer& layer : layers_) {
        all_inputs += layer.inputs;
        sums_.resize(std::max(sums_.size(), layer.outputs));
    }
    bytes_ = PageBuffer<uint8_t>(all_inputs);
}

int32_t FastEvaluator::Views::psqt() const {
    return sides[0]->psqt.empty()
               ? 0
               : static_cast<int32_t>(int64_t{sides[0]->psqt[stack]} - sides[1]->psqt[stack]) / 2;
}

FastEvaluator::Views FastEvaluator::sum_views(const chess::Position& position) {
    return {accumulators_.sum(position), net_->shape.stack_of(chess::count(position.occupied()))};
}

int32_t FastEvaluator::value(const chess::Position& position) {
    const Views views = sum_views(position);
    if (net_->shape.lineage == Lineage::stockfish) {
        return stockfish_value(views);
    }
    if (path_ == Path::plain) {
        return bullet_.evaluate(activate_widely(views), views.stack);
    }
    if (path_ == Path::products) {
        return bullet_.finish_single_layer(sum_products(views), views.stack);
    }
    activate_in_bytes(views);
    apply_packed(0, bytes_.data(), views.stack);
    return bullet_.finish(std::span(sums_).first(net_->shape.layers.front().outputs), views.stack);
}

int32_t FastEvaluator::psqt_value(const chess::Position& position) {
    return stockfish_.value_of(0, sum_views(position).psqt());
}

std::span<const int32_t> FastEvaluator::activations(const chess::Position& position) {
    return activate_widely(sum_views(position));
}

std::span<const int32_t> FastEvaluator::activate_widely(const Views& views) {
    const TransformerArithmetic arithmetic = transformer_;  // A copy, which no store can change.
    const size_t count = net_->shape.activated_width();
    wide_activations_.resize(kPerspectives * count);
    int32_t* outputs = wide_activations_.data();
    for (const Accumulator* side : views.sides) {
        const std::span<const int16_t> sums = side->sums;
        for (size_t unit = 0; unit < count; ++unit) {
            *outputs++ = arithmetic.activate(sums[unit], sums.last(count)[unit]);
        }
    }
    return wide_activations_;
}

void FastEvaluator::activate_in_bytes(const Views& views) {
    const size_t count = net_->shape.activated_width();
    uint8_t* outputs = bytes_.data();
    for (const Accumulator* side : views.sides) {
        kernels_.activate(side->sums.first(count), side->sums.last(count).data(), transformer_, outputs);
        outputs += count;
    }
}

int32_t FastEvaluator::sum_products(const Views& views) const {
    const size_t count = net_->shape.activated_width();
    const int16_t* weights = &product_weights_[views.stack * kPerspectives * count];
    int64_t sum = 0;
    for (const Accumulator* side : views.sides) {
        sum += kernels_.product_dot(side->sums.first(count), side->sums.last(count).data(),
                                    transformer_.ceiling, weights);
        weights += count;
    }
    return static_cast<int32_t>(sum);
}

// A layer's padding inputs hold whatever came before; their weights are zero.
void FastEvaluator::apply_packed(size_t index, const uint8_t* inputs, size_t stack) {
    const PackedLayer& packed = layers_[index];
    const size_t first_row = stack * packed.outputs;
    const bool is_sparse = index == 0 && packed.inputs % kSparseInputMultiple == 0 &&
                           packed.inputs >= kFewestSparseInputs && packed.inputs <= kMostSparseInputs;
    const auto kernel = is_sparse ? kernels_.sparse : kernels_.dense;
    kernel({inputs, packed.inputs}, &packed.weights[first_row * packed.inputs], &packed.biases[first_row],
           std::span(sums_).first(packed.outputs));
}

// A layer's activations replace its inputs, unless the last layer needs those too: then they follow them.
int32_t FastEvaluator::stockfish_value(const Views& views) {
    const std::vector<DenseLayer>& layers = net_->shape.layers;
    activate_in_bytes(views);
    int64_t bypass = 0;
    size_t kept = 0;
    for (size_t index = 0; index + 1 < layers.size(); ++index) {
        const DenseLayer& layer = layers[index];
        apply_packed(index, bytes_.data(), views.stack);
        const int64_t last = sums_[layer.outputs - 1];
        if (layer.has_skip || layer.has_difference_skip) {
            bypass += stockfish_.skip_term(index, layer.has_skip ? last : sums_[layer.outputs - 2] - last);
        }
        activate_layer(index, bytes_.data() + kept);
        kept = layer.also_feeds_last ? layer.activations() : 0;
    }
    apply_packed(layers.size() - 1, bytes_.data(), views.stack);
    return stockfish_.value_of(static_cast<int32_t>(sums_.front() + bypass), views.psqt());
}

// In whole blocks, which the compiler turns into SIMD. What lies beyond the last output is only padding.
void FastEvaluator::activate_layer(size_t index, uint8_t* outputs) const {
    constexpr int32_t kCeiling = StockfishArithmetic::kCeiling;
    // Its square fits in 31 bits, and is above the ceiling after the shift of any shape.
    constexpr int32_t kLargestRoot = 46340;
    const DenseLayer& layer = net_->shape.layers[index];
    const StockfishArithmetic::Layer shifts = stockfish_.layers[index];
    const size_t count = layer.activated_outputs();
    const auto append = [&](const auto& activation) {
        for (size_t first = 0; first < count; first += kOutputBlock) {
            std::array<uint8_t, kOutputBlock> block{};
            for (size_t lane = 0; lane < block.size(); ++lane) {
                block[lane] = static_cast<uint8_t>(std::clamp(activation(sums_[first + lane]), 0, kCeiling));
            }
            std::ranges::copy(block, outputs + first);
        }
        outputs += count;
    };
    if (layer.activation == Activation::squared_and_clipped) {
        append([&](int32_t sum) {
            const int32_t root = std::clamp(sum, -kLargestRoot, kLargestRoot);
            return root * root >> shifts.square_shift;
        });
    }
    append([&](int32_t sum) { return sum >> shifts.shift; });
}

}  // namespace plyline::nnue
