// A residual block of the tuned back end, with or without squeeze-and-excitation.
#pragma once

#include <optional>

#include "leela/tuned/convolution_layer.h"

namespace plyline::leela {

// Adds each board to its sample's row of `sums`.
BoardSink adding_to(const SampleRows& sums);

class ResidualBlock {
public:
    ResidualBlock(const BlockLayers& layers, const Workspace& shop);

    void forward(const BoardSource& input, bool is_training);
    BoardSource output() const;

    // `gradient` comes as that at the output and leaves as that at the input. `spare` is scratch space.
    void backward(const BoardSource& input, const SampleRows& gradient, const SampleRows& spare);

private:
    size_t channels() const { return second_.channels(); }
    void excite(Lane& lane);
    void excite_backward(Lane& lane);

    Team& team_;
    size_t filters_;  // Without padding.
    ConvolutionLayer first_;
    ConvolutionLayer second_;
    std::optional<LinearLayer> squeeze_;
    std::optional<LinearLayer> excite_;
    SampleRows output_;
    SampleRows sums_;  // Of the gradient at the block's sum, as sum_channels() gives them with second_'s z.

    // For squeeze-and-excitation. The backward pass writes its gradient over `excited_` and `pooled_`.
    SampleRows pooled_;
    SampleRows squeezed_;
    SampleRows squeezed_gradient_;
    SampleRows excited_;
    SampleRows gates_;
};

}  // namespace plyline::leela
