// One tensor of a net as its optimiser sees it, and the order in which a back end keeps its values.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>

#include "train/model/tensor_info.h"

namespace plyline::train {

enum class Group {
    other,      // Such as biases, and tables of which a sample uses a few rows.
    matrix,     // A dense one: the first index is the row.
    matrices,   // The same after an index that counts them.
    statistic,  // Not trained, but kept by the forward pass, as batch norm's means are.
};

struct Parameter {
    TensorInfo tensor;
    Group group = Group::other;
    // Gives a new net's values, which come as zeros.
    std::function<void(uint64_t seed, std::span<float>)> initialise;
    // After each step the values are clamped to plus or minus this. With an addend, another parameter that is
    // added to each of this one's matrices, the sums are.
    float limit = std::numeric_limits<float>::infinity();
    std::optional<size_t> addend;
    std::optional<double> weight_decay;  // In place of the run's.
};

// Is given the start of some values in the tensor's own order, their start in the back end's, and their
// number.
using StretchVisitor = std::function<void(size_t, size_t, size_t)>;

struct Layout {
    size_t size = 0;  // With any padding, whose gradient must be 0.
    std::function<void(const StretchVisitor&)> for_each_stretch;
};

// Seen as a row-major array of these extents, the tensor lies with these strides.
Layout strided_layout(size_t size, std::vector<size_t> extents, std::vector<size_t> strides);
// In its own order, and then padded to a multiple of so many values.
Layout plain_layout(const TensorInfo& tensor, size_t multiple);

}  // namespace plyline::train
