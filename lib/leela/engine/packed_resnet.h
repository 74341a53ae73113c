// A ResNet's weights as the CPU's products take them: batch norms folded, and channels padded with zeros.
#pragma once

#include <optional>
#include <vector>

#include "kernels/product.h"
#include "leela/engine/float_net.h"

namespace plyline::leela {

struct PackedLayer {
    PackedLayer(const FloatNet& net, const Layer& layer);

    size_t inputs;
    size_t outputs;
    // Each is inputs by padded outputs. A 3x3 convolution has one for each of Winograd's points.
    std::vector<kernels::PackedMatrix> matrices;
    std::vector<float> biases;
};

struct PackedBlock {
    PackedLayer first;
    PackedLayer second;
    std::optional<PackedLayer> squeeze;
    std::optional<PackedLayer> excite;
};

struct PackedHead {
    PackedHead(const FloatNet& net, const HeadLayers& head)
        : convolution(net, head.convolution), hidden(net, head.hidden), output(net, head.output) {}

    PackedLayer convolution;
    PackedLayer hidden;
    PackedLayer output;
};

struct PackedResNet {
    PackedLayer stem;
    PackedLayer policy_hidden;
    PackedLayer policy_output;
    PackedHead value;
    std::optional<PackedHead> moves_left;
    std::vector<PackedBlock> blocks;
    // The most columns that any layer reads or writes.
    size_t widest_board = 0;
    size_t widest_vector = 0;
};

PackedResNet pack_resnet(const FloatNet& net);

}  // namespace plyline::leela
