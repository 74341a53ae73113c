#include "leela/tuned/convolution_layer.h"

#include <cmath>
#include <utility>

namespace plyline::leela {

ConvolutionLayer::ConvolutionLayer(const Layer& layer, const Workspace& shop)
    : shop_(shop),
      kernel_(shop.weights.find(layer, Role::kernel)),
      bias_(shop.weights.find(layer, Role::bias)),
      norm_scale_(shop.weights.find(layer, Role::norm_scale)),
      norm_shift_(shop.weights.find(layer, Role::norm_shift)),
      running_mean_(shop.weights.find(layer, Role::norm_mean)),
      running_variance_(shop.weights.find(layer, Role::norm_variance)),
      raw_(kSquares * channels(), shop.storage),
      raw_sums_(2 * channels()),
      blend_factors_(2 * channels()),
      scale_(channels(), 1),
      shift_(channels()),
      mean_(channels()),
      inverse_deviation_(channels()),
      raw_factor_(channels()),
      constant_(channels()) {
    if (layer.side == 1) {
        pointwise_.emplace(kernel_, LaidTensor(), shop.team);
    }
    for (size_t lane = 0; lane < shop.team.threads(); ++lane) {
        lane_sums_.emplace_back(2 * channels());
    }
}

void ConvolutionLayer::forward(const BoardSource& input, bool is_training) {
    for (SampleRows* rows : {&raw_, &raw_sums_, &blend_factors_}) {
        rows->reserve(shop_.team.samples());
    }
    const BoardSink keep = [&](size_t sample, const float* board, const Lane& lane) {
        raw_.write(sample, board);
        board_kernels().sum_channels(board, board, channels(), raw_sums_[sample]);
        note_sums(raw_sums_[sample], lane);
    };
    if (pointwise_) {
        pointwise_->prepare(is_training);
        shop_.team.for_samples([&](size_t sample, Lane& lane) {
            pointwise_->forward(kernels::view_of(input(sample, lane.room(0)), kSquares, kernel_.inputs),
                                kernels::view_of(lane.room(2), kSquares, channels()), false);
            keep(sample, lane.room(2), lane);
        });
    } else {
        shop_.winograd.forward(kernel_, input, keep);
    }
    settle_finish(is_training);
}

const float* ConvolutionLayer::finished(size_t sample, float* room, bool rectifies) const {
    board_kernels().blend(
        {.in = raw(sample, room), .scale = scale_.data(), .shift = shift_.data(), .rectifies = rectifies},
        channels(), room);
    return room;
}

BoardSource ConvolutionLayer::rectified() const {
    return [this](size_t sample, float* room) { return finished(sample, room, true); };
}

void ConvolutionLayer::note_sums(const float* sums, const Lane& lane) {
    const std::span<double> totals = lane_sums_[lane.index].span();
    std::ranges::transform(totals, std::span(sums, totals.size()), totals.begin(), std::plus<>());
}

void ConvolutionLayer::receive(size_t sample, const float* gradient, const SampleRows& kept,
                               const Lane& lane) {
    const BoardKernels& loops = board_kernels();
    const float* board = raw(sample, lane.room(0));
    loops.blend({.in = board, .scale = scale_.data(), .shift = shift_.data()}, channels(), lane.room(1));
    loops.pass_gradient(gradient, lane.room(1), channels(), kept[sample]);
    loops.sum_channels(kept[sample], board, channels(), lane.room(1));
    note_sums(lane.room(1), lane);
}

void ConvolutionLayer::backward(const BoardSource& input, const FinishedGradient& gradient,
                                const BoardSink& input_gradient) {
    settle_gradient();
    if (!pointwise_) {
        shop_.winograd.backward(
            kernel_, input, [&](size_t sample, float* room) { return raw_gradient(sample, gradient, room); },
            input_gradient);
        return;
    }
    shop_.team.for_samples([&](size_t sample, Lane& lane) {
        pointwise_->backward(
            lane, kernels::view_of(input(sample, lane.room(0)), kSquares, kernel_.inputs),
            kernels::view_of(raw_gradient(sample, gradient, lane.room(1)), kSquares, channels()),
            kernels::view_of(lane.room(2), kSquares, kernel_.inputs), false);
        input_gradient(sample, lane.room(2), lane);
    });
    pointwise_->collect();
}

double ConvolutionLayer::take_total(size_t index) {
    double total = 0;
    for (PageBuffer<double>& sums : lane_sums_) {
        total += std::exchange(sums[index], 0);
    }
    return total;
}

void ConvolutionLayer::settle_finish(bool is_training) {
    const auto count = static_cast<double>(shop_.team.samples() * kSquares);
    for (size_t channel = 0; channel < channels(); ++channel) {
        double mean = take_total(channel) / count;
        double variance = std::max(take_total(channels() + channel) / count - mean * mean, 0.0);
        if (!norm_scale_.values) {
            shift_[channel] = bias_.values ? bias_.values[channel] : 0;
            continue;
        }
        float& running_mean = running_mean_.values[channel];
        float& running_variance = running_variance_.values[channel];
        if (is_training) {
            running_mean = static_cast<float>(std::lerp(running_mean, mean, kNormMomentum));
            running_variance = static_cast<float>(
                std::lerp(running_variance, variance * count / (count - 1), kNormMomentum));
        } else {
            mean = running_mean;
            variance = running_variance;
        }
        mean_[channel] = mean;
        inverse_deviation_[channel] = 1 / std::sqrt(variance + kNormEpsilon);
        const double scale = norm_scale_.values[channel] * inverse_deviation_[channel];
        scale_[channel] = static_cast<float>(scale);
        shift_[channel] = static_cast<float>(norm_shift_.values[channel] - mean * scale);
    }
}

// With x the normalised z, batch norm passes back scale (g - mean of g - x (mean of g x)).
void ConvolutionLayer::settle_gradient() {
    const auto count = static_cast<double>(shop_.team.samples() * kSquares);
    for (size_t channel = 0; channel < channels(); ++channel) {
        const double sum = take_total(channel);
        const double sum_with_raw = take_total(channels() + channel);
        if (bias_.values) {
            bias_.gradient[channel] += static_cast<float>(sum);
        } else if (norm_scale_.values) {
            const double sum_with_normalised =
                (sum_with_raw - mean_[channel] * sum) * inverse_deviation_[channel];
            norm_shift_.gradient[channel] += static_cast<float>(sum);
            norm_scale_.gradient[channel] += static_cast<float>(sum_with_normalised);
            const double raw_factor =
                -scale_[channel] * inverse_deviation_[channel] * sum_with_normalised / count;
            raw_factor_[channel] = static_cast<float>(raw_factor);
            constant_[channel] =
                static_cast<float>(-scale_[channel] * sum / count - raw_factor * mean_[channel]);
        }
    }
}

const float* ConvolutionLayer::raw_gradient(size_t sample, const FinishedGradient& gradient, float* room) {
    Blend blend = {.in = (*gradient.boards)[sample], .scale = scale_.data(), .shift = constant_.data()};
    if (gradient.factors) {
        float* scale = blend_factors_[sample];
        float* shift = scale + channels();
        for (size_t channel = 0; channel < channels(); ++channel) {
            scale[channel] = scale_[channel] * (*gradient.factors)[sample][channel];
            shift[channel] = scale_[channel] * (*gradient.offsets)[sample][channel] + constant_[channel];
        }
        blend.scale = scale;
        blend.shift = shift;
    }
    if (norm_scale_.values) {
        blend.other = raw(sample, room);
        blend.other_scale = raw_factor_.data();
    }
    board_kernels().blend(blend, channels(), room);
    return room;
}

}  // namespace plyline::leela
