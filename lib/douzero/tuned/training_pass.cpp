#include "douzero/tuned/training_pass.h"

namespace plyline::douzero::tuned {

TrainingPass::TrainingPass(kernels::Precision precision)
    : lstm_(kMostFrames, precision),
      deltas_{Activations(kMostFrames, kWidth, precision, Zeros::many),
              Activations(kMostFrames, kWidth, precision, Zeros::many)} {
    for (size_t layer = 0; layer < kLayers; ++layer) {
        layers_.emplace_back(kMostFrames, kWidth, precision, Zeros::many);
    }
}

double TrainingPass::forward(const PackedNet& net, std::span<const Frame> frames) {
    lstm_.clear();
    inputs_.clear();
    for (const Frame& frame : frames) {
        lstm_.add(frame.view);
        add_state(frame.view, inputs_);
        add_move(frame.view.seat, frame.move, inputs_);
        inputs_.end_row();
    }
    lstm_output_ = &lstm_.forward(net);
    const kernels::MatrixView first = layers_[0].start(frames.size());
    kernels::multiply(inputs_.view(), net.input_rows(), first, {.bias = net.bias(bias_of(0))});
    lstm_output_->multiply(net.kernel(kernel_of(0)), first, {.addend = first, .rectifies = true});
    for (size_t layer = 1; layer < kLayers; ++layer) {
        layers_[layer - 1].multiply(net.kernel(kernel_of(layer)), layers_[layer].start(frames.size()),
                                    {.bias = net.bias(bias_of(layer)), .rectifies = true});
    }
    errors_.clear();
    double squares = 0;
    for (size_t row = 0; row < frames.size(); ++row) {
        const double error =
            errors_.emplace_back(net.value(layers_.back().view().floats(row)) - frames[row].target);
        squares += error * error;
    }
    return squares;
}

void TrainingPass::backward_from_output(std::span<const float> kernel, float weight,
                                        const TensorSpans& gradients) {
    const kernels::MatrixView last = layers_.back().view();
    const kernels::MatrixView deltas = deltas_[(kLayers - 1) % 2].start(last.rows);
    float* kernel_gradient = gradients[kernel_of(kLayers)].data();
    for (size_t row = 0; row < last.rows; ++row) {
        const float delta = 2 * weight * errors_[row];
        const float* activations = last.floats(row);
        float* out = deltas.floats(row);
        gradients[bias_of(kLayers)][0] += delta;
        for (size_t unit = 0; unit < kWidth; ++unit) {
            kernel_gradient[unit] += delta * activations[unit];
            out[unit] = delta * kernel[unit];
        }
    }
    kernels::convert(deltas, deltas, {.mask = last});
}

void TrainingPass::backward(const TransposedKernels& transposed, std::span<const float> output_kernel,
                            float weight, const TensorSpans& gradients) {
    backward_from_output(output_kernel, weight, gradients);
    for (size_t layer = kLayers - 1; layer > 0; --layer) {
        Activations& deltas = deltas_[layer % 2];
        const Activations& below = layers_[layer - 1];
        kernels::add_column_sums(deltas.view(), gradients[bias_of(layer)].data());
        below.add_products(deltas.view(), as_wide_kernel(gradients[kernel_of(layer)]), scratch_);
        deltas.multiply(transposed[kernel_of(layer)], deltas_[(layer - 1) % 2].start(errors_.size()),
                        {.mask = below.view()});
    }
    Activations& deltas = deltas_[0];
    const kernels::MatrixView first = as_wide_kernel(gradients[kernel_of(0)]);
    kernels::add_column_sums(deltas.view(), gradients[bias_of(0)].data());
    add_products(inputs_, deltas.view(), first.row_range(kCells, first.rows - kCells), scratch_);
    lstm_output_->add_products(deltas.view(), first.row_range(0, kCells), scratch_);
    deltas.multiply(transposed[kernel_of(0)], lstm_.output_gradient());
    lstm_.backward(transposed[kRecurrentKernel], gradients, scratch_);
}

}  // namespace plyline::douzero::tuned
