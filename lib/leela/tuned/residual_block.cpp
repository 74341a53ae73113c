#include "leela/tuned/residual_block.h"

#include <cmath>

namespace plyline::leela {

BoardSink adding_to(const SampleRows& sums) {
    return [&sums](size_t sample, const float* board, const Lane& /*lane*/) {
        const kernels::MatrixView row = sums.view().row_range(sample, 1);
        kernels::convert(kernels::view_of(board, 1, row.columns), row, {.addend = row});
    };
}

ResidualBlock::ResidualBlock(const BlockLayers& layers, const Workspace& shop)
    : team_(shop.team),
      filters_(layers.second.outputs),
      first_(layers.first, shop),
      second_(layers.second, shop),
      output_(kSquares * channels(), shop.storage),
      sums_(2 * channels()),
      pooled_(channels()),
      squeezed_(layers.squeeze ? padded(layers.squeeze->outputs) : 0),
      squeezed_gradient_(squeezed_.view().columns),
      excited_(padded(2 * filters_)),
      gates_(channels()) {
    if (layers.squeeze) {
        squeeze_.emplace(*layers.squeeze, shop.weights, shop.team);
        excite_.emplace(*layers.excite, shop.weights, shop.team);
    }
}

void ResidualBlock::excite(Lane& lane) {
    for (size_t sample = lane.first; sample < lane.end; ++sample) {
        for (size_t channel = 0; channel < filters_; ++channel) {
            const float mean = second_.raw_sums(sample)[channel] / kSquares;
            pooled_[sample][channel] = second_.scale()[channel] * mean + second_.shift()[channel];
        }
    }
    squeeze_->forward(lane.rows_of(pooled_.view()), lane.rows_of(squeezed_.view()), true);
    excite_->forward(lane.rows_of(squeezed_.view()), lane.rows_of(excited_.view()), false);
}

void ResidualBlock::forward(const BoardSource& input, bool is_training) {
    for (SampleRows* rows :
         {&output_, &sums_, &pooled_, &squeezed_, &squeezed_gradient_, &excited_, &gates_}) {
        rows->reserve(team_.samples());
    }
    first_.forward(input, is_training);
    second_.forward(first_.rectified(), is_training);
    if (squeeze_) {
        squeeze_->prepare(is_training);
        excite_->prepare(is_training);
        team_.for_lanes([&](Lane& lane) { excite(lane); });
    }
    team_.for_samples([&](size_t sample, const Lane& lane) {
        float* scale = lane.room(2);
        float* shift = scale + channels();
        std::ranges::copy(second_.scale(), scale);
        std::ranges::copy(second_.shift(), shift);
        for (size_t channel = 0; channel < filters_ && squeeze_; ++channel) {
            const float gate = 1 / (1 + std::exp(-excited_[sample][channel]));
            gates_[sample][channel] = gate;
            scale[channel] *= gate;
            shift[channel] = shift[channel] * gate + excited_[sample][filters_ + channel];
        }
        board_kernels().blend({.in = second_.raw(sample, lane.room(0)),
                               .scale = scale,
                               .shift = shift,
                               .other = input(sample, lane.room(1)),
                               .rectifies = true},
                              channels(), lane.room(0));
        output_.write(sample, lane.room(0));
    });
}

BoardSource ResidualBlock::output() const {
    return [this](size_t sample, float* room) { return output_.read(sample, room); };
}

// With g the gradient at the block's sum, that at the second convolution's output is gate g + offset, where
// the offset is a square's share of the gradient at the board's mean. Its sums follow from those of g.
void ResidualBlock::excite_backward(Lane& lane) {
    for (size_t sample = lane.first; sample < lane.end; ++sample) {
        for (size_t channel = 0; channel < filters_; ++channel) {
            const float sum = sums_[sample][channel];
            const float at_gate = second_.scale()[channel] * sums_[sample][channels() + channel] +
                                  second_.shift()[channel] * sum;
            const float gate = gates_[sample][channel];
            excited_[sample][channel] = at_gate * gate * (1 - gate);
            excited_[sample][filters_ + channel] = sum;
        }
    }
    const kernels::MatrixView between = lane.rows_of(squeezed_gradient_.view());
    excite_->backward(lane, lane.rows_of(squeezed_.view()), lane.rows_of(excited_.view()), between, true);
    squeeze_->backward(lane, lane.rows_of(pooled_.view()), between, lane.rows_of(pooled_.view()), false);
    for (size_t sample = lane.first; sample < lane.end; ++sample) {
        float* sums = sums_[sample];
        for (size_t channel = 0; channel < filters_; ++channel) {
            const float gate = gates_[sample][channel];
            const float offset = pooled_[sample][channel] / kSquares;
            pooled_[sample][channel] = offset;
            sums[channel] = gate * sums[channel] + offset * kSquares;
            sums[channels() + channel] =
                gate * sums[channels() + channel] + offset * second_.raw_sums(sample)[channel];
        }
    }
}

void ResidualBlock::backward(const BoardSource& input, const SampleRows& gradient, const SampleRows& spare) {
    team_.for_lanes([&](Lane& lane) {
        for (size_t sample = lane.first; sample < lane.end; ++sample) {
            board_kernels().pass_gradient(gradient[sample], output_.read(sample, lane.room(0)), channels(),
                                          gradient[sample]);
            board_kernels().sum_channels(gradient[sample], second_.raw(sample, lane.room(0)), channels(),
                                         sums_[sample]);
        }
        if (squeeze_) {
            excite_backward(lane);
        }
        for (size_t sample = lane.first; sample < lane.end; ++sample) {
            second_.note_sums(sums_[sample], lane);
        }
    });
    FinishedGradient at_second = {&gradient};
    if (squeeze_) {
        squeeze_->collect();
        excite_->collect();
        at_second = {&gradient, &gates_, &pooled_};
    }
    second_.backward(first_.rectified(), at_second, [&](size_t sample, const float* board, const Lane& lane) {
        first_.receive(sample, board, spare, lane);
    });
    first_.backward(input, {&spare}, adding_to(gradient));
}

}  // namespace plyline::leela
