// A convolution of the tuned back end with its bias or batch norm.
//
// Only the raw output z is kept. What follows is scale z + shift for each channel, which is applied where the
// board is next read. Likewise the gradient at z is a blend of z and of the gradient g at the finished
// output, with factors that follow from each channel's sums of g and of g z.
#pragma once

#include <optional>
#include <vector>

#include "leela/tuned/linear_layer.h"
#include "leela/tuned/winograd.h"

namespace plyline::leela {

// What the layers of one net share.
struct Workspace {
    Team& team;
    FlatWeights& weights;
    Winograd& winograd;
    kernels::Precision storage;  // Of the boards that wait for the backward pass.
};

// g for every sample: factors boards + offsets, where those two, if present, have a row for each sample.
struct FinishedGradient {
    const SampleRows* boards = nullptr;
    const SampleRows* factors = nullptr;
    const SampleRows* offsets = nullptr;
};

class ConvolutionLayer {
public:
    ConvolutionLayer(const Layer& layer, const Workspace& shop);

    size_t channels() const { return kernel_.outputs; }

    // Training uses the batch's statistics, and moves the running ones.
    void forward(const BoardSource& input, bool is_training);

    const float* raw(size_t sample, float* room) const { return raw_.read(sample, room); }
    const float* raw_sums(size_t sample) const { return raw_sums_[sample]; }
    const std::vector<float>& scale() const { return scale_; }
    const std::vector<float>& shift() const { return shift_; }
    const float* finished(size_t sample, float* room, bool rectifies) const;
    BoardSource rectified() const;

    // Before backward(), one of these must see each sample. The first takes what sum_channels() gives for
    // g and z. The second turns the gradient at rectified() into g, and keeps that in `kept`.
    void note_sums(const float* sums, const Lane& lane);
    void receive(size_t sample, const float* gradient, const SampleRows& kept, const Lane& lane);

    // `input_gradient` may be empty for a 3x3 kernel.
    void backward(const BoardSource& input, const FinishedGradient& gradient,
                  const BoardSink& input_gradient);

private:
    // The lanes' sums, which then start again.
    double take_total(size_t index);
    void settle_finish(bool is_training);
    void settle_gradient();
    const float* raw_gradient(size_t sample, const FinishedGradient& gradient, float* room);

    Workspace shop_;
    LaidTensor kernel_;
    LaidTensor bias_;
    LaidTensor norm_scale_;
    LaidTensor norm_shift_;
    LaidTensor running_mean_;
    LaidTensor running_variance_;
    std::optional<LinearLayer> pointwise_;  // For a 1x1 kernel.

    SampleRows raw_;
    SampleRows raw_sums_;       // Of z, and of its square.
    SampleRows blend_factors_;  // Scratch space.
    std::vector<PageBuffer<double>> lane_sums_;
    std::vector<float> scale_;
    std::vector<float> shift_;
    std::vector<double> mean_;
    std::vector<double> inverse_deviation_;
    // The gradient at z is scale g + raw_factor z + constant.
    std::vector<float> raw_factor_;
    std::vector<float> constant_;
};

}  // namespace plyline::leela
