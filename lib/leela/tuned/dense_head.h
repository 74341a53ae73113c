// The value head or the moves-left head of the tuned back end.
#pragma once

#include "leela/tuned/convolution_layer.h"

namespace plyline::leela {

class DenseHead {
public:
    DenseHead(const HeadLayers& layers, const Workspace& shop);

    void forward(const BoardSource& tower, bool is_training);

    // Before backward(), write the gradient over each sample's outputs.
    float* outputs(size_t sample) const { return outputs_[sample]; }
    void backward(const BoardSource& tower, const BoardSink& tower_gradient);

private:
    Team& team_;
    ConvolutionLayer convolution_;
    LinearLayer hidden_;
    LinearLayer output_;
    SampleRows flattened_;  // And then its gradient.
    SampleRows hidden_values_;
    SampleRows hidden_gradient_;
    SampleRows outputs_;
};

}  // namespace plyline::leela
