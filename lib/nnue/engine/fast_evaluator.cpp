#include "nnue/engine/fast_evaluator.h"

#include <utility>

namespace plyline::nnue {

FastEvaluator::FastEvaluator(std::shared_ptr<const IntegerNet> net)
    : Evaluator(net->shape.pawn_score),
      net_(std::move(net)),
      transformer_(net_->shape),
      kernels_(inference_kernels()),
      head_(*net_, &kernels_),
      accumulators_(*net_, kernels_),
      bytes_(net_->shape.head.layers.front().inputs + kKernelBytes) {
    if (net_->shape.head.operations.size() == 1 && transformer_.multiplies && transformer_.shift == 0 &&
        count_weights_too_wide(*net_) == 0) {
        product_weights_.assign(net_->layers.front().weights.begin(), net_->layers.front().weights.end());
    }
}

int32_t FastEvaluator::Views::psqt() const {
    return sides[0]->psqt.empty()
               ? 0
               : static_cast<int32_t>(int64_t{sides[0]->psqt[stack]} - sides[1]->psqt[stack]) / 2;
}

FastEvaluator::Views FastEvaluator::sum_views(const chess::Position& position) {
    return {accumulators_.sum(position), net_->shape.stack_of(net_->shape.features->material_of(position))};
}

int32_t FastEvaluator::value(const chess::Position& position) {
    const Views views = sum_views(position);
    if (head_.takes_bytes()) {
        return head_.evaluate(activate_in_bytes(views), views.stack, views.psqt());
    }
    return product_weights_.empty() ? head_.evaluate(activate_widely(views), views.stack, views.psqt())
                                    : head_.finish(sum_products(views), views.stack, views.psqt());
}

int32_t FastEvaluator::psqt_value(const chess::Position& position) {
    return sum_views(position).psqt() / net_->shape.quantisation.value_divisor;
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

const uint8_t* FastEvaluator::activate_in_bytes(const Views& views) {
    const size_t count = net_->shape.activated_width();
    uint8_t* outputs = bytes_.data();
    for (const Accumulator* side : views.sides) {
        kernels_.activate(side->sums.first(count), side->sums.last(count).data(), transformer_, outputs);
        outputs += count;
    }
    return bytes_.data();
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

}  // namespace plyline::nnue
