// From the floats of training to an engine's integers, and back.
#pragma once

#include <string>
#include <vector>

#include "nnue/engine/float_net.h"
#include "nnue/engine/integer_net.h"
#include "train/net_formats.h"

namespace plyline::nnue {

struct TensorClipping {
    std::string name;
    size_t values = 0;
    size_t at_limit = 0;      // At the limit that training holds them to, or beyond.
    size_t clipped = 0;       // Beyond what the file's integer can hold, and so changed.
    size_t beyond_limit = 0;  // By more than rounding explains.
};

struct QuantisedNet {
    IntegerNet net;
    std::vector<TensorClipping> tensors;
};

// Folds factors and shared parts in, scales, and rounds as the shape's original trainer does.
QuantisedNet quantise(const FloatNet& floats);

// Shared parts are zero, and factors too unless a weight is beyond the limit that training puts on a row.
// Quantising these gives the same integers, up to 2^23 in size, or 2^17 where it truncates.
train::Weights dequantise(IntegerNet net);

}  // namespace plyline::nnue
