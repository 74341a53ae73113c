#include "nnue/engine/stored_order.h"

#include <functional>
#include <numeric>

namespace plyline::nnue {

StoredOrder::StoredOrder(const Shape& shape, const StoredTensor& tensor) : width_(shape.width) {
    std::array<Loop, 3> loops{};  // By Dimension.
    std::vector<Axis> order = {{Dimension::input}, {Dimension::output}};
    if (is_dense(tensor.role)) {
        const DenseLayer& layer = shape.head.layers[tensor.layer];
        const size_t inputs = is_matrix(tensor.role) ? layer.inputs : 1;
        loops = {{{tensor.bucket ? 1 : shape.stacks, layer.outputs * inputs},
                  {inputs, 1},
                  {layer.outputs, inputs}}};
        first_ = tensor.bucket.value_or(0) * layer.outputs * inputs;
        order = {{Dimension::bucket}, {Dimension::output}, {Dimension::input}};
    } else {
        loops = {{{1, 0}, {choose_rows(*shape.features, tensor), width_}, {width_, 1}}};
    }
    for (const Axis& axis : tensor.order.empty() ? order : tensor.order) {
        const Loop whole = loops[static_cast<size_t>(axis.dimension)];
        loops_.push_back(axis.is_within_group ? Loop{axis.group, whole.stride}
                                              : Loop{whole.count / axis.group, whole.stride * axis.group});
    }
}

size_t StoredOrder::choose_rows(const FeatureSet& features, const StoredTensor& tensor) {
    if (tensor.role != Role::relation_weight) {
        return tensor.role == Role::transformer_weight ? features.rows() : 1;
    }
    const InputBlock* block = tensor.block ? features.find_block(*tensor.block) : nullptr;
    if (!block) {
        return features.relation_rows();
    }
    first_ = features.first_row_of(*block) * width_;
    if (tensor.is_by_square) {
        rows_ = block->threats->rows_by_square();
    }
    return block->rows;
}

size_t StoredOrder::size() const {
    return std::transform_reduce(loops_.begin(), loops_.end(), size_t{1}, std::multiplies(),
                                 std::mem_fn(&Loop::count));
}

}  // namespace plyline::nnue
