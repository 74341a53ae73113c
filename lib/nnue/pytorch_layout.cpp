#include "nnue/pytorch_layout.h"

#include <numeric>

#include <fmt/format.h>

#include "core/collect.h"
#include "nnue/parameters.h"

namespace plyline::nnue {
namespace {

std::vector<size_t> consecutive_rows(size_t first, size_t count) {
    std::vector<size_t> rows(count);
    std::iota(rows.begin(), rows.end(), first);
    return rows;
}

PytorchTensor whole_tensor(const train::TensorInfo& parameter, train::TensorInfo info) {
    return {std::move(info), {{parameter, 0, parameter.size(), {0}}}};
}

// nnue-pytorch keeps the psqt weights as further columns of the transformer, and all stacks in one matrix.
class LayoutBuilder {
public:
    LayoutBuilder(const Shape& shape, PytorchNaming naming)
        : shape_(shape),
          features_(*shape.features),
          parameters_(shape),
          columns_(shape.width + (shape.has_psqt ? shape.stacks : 0)) {
        if (naming == PytorchNaming::composed) {
            add_input_for_each_set();
        } else {
            add_joint_input();
        }
        tensors_.push_back(whole_tensor(*find(Role::transformer_bias), {"input.bias", {columns_}}));
        for (size_t layer = 0; layer < shape.head.layers.size(); ++layer) {
            add_dense_layer(layer, naming == PytorchNaming::flat);
        }
    }

    std::vector<PytorchTensor> take() { return std::move(tensors_); }

private:
    const train::TensorInfo* find(Role role, size_t layer = 0) const {
        const std::optional<size_t> index = parameters_.index_of(role, layer);
        return index ? &parameters_[*index].tensor : nullptr;
    }

    void add_input(std::string name, size_t rows) {
        tensors_.push_back({{std::move(name), {rows, columns_}}, {}});
    }

    // Puts the rows from `first` on of two parameters side by side, in these rows of the newest tensor.
    void place(Role weight, Role psqt, size_t first, const std::vector<size_t>& rows) {
        for (const Role role : {weight, psqt}) {
            if (const train::TensorInfo* parameter = find(role)) {
                const size_t row_size = parameter->shape.back();
                ParameterRows part = {*parameter, first * row_size, row_size, rows};
                for (size_t& start : part.starts) {
                    start = start * columns_ + (role == psqt ? shape_.width : 0);
                }
                tensors_.back().parts.push_back(std::move(part));
            }
        }
    }

    void add_joint_input() {
        const size_t relations = features_.relation_rows();
        const size_t real_rows = relations + features_.rows();
        add_input("input.weight", real_rows + (shape_.is_factorised ? features_.factor_rows : 0));
        place(Role::relation_weight, Role::relation_psqt, 0, consecutive_rows(0, relations));
        place(Role::transformer_weight, Role::psqt_weight, 0, consecutive_rows(relations, features_.rows()));
        place(Role::transformer_factor, Role::psqt_factor, 0,
              consecutive_rows(real_rows, features_.factor_rows));
    }

    void add_input_for_each_set() {
        size_t first = 0;
        for (const InputBlock& block : features_.relations) {
            add_input(fmt::format("input.features.{}.weight", tensors_.size()), block.rows);
            place(Role::relation_weight, Role::relation_psqt, first, consecutive_rows(0, block.rows));
            first += block.rows;
        }
        // Each bucket is laid out as the factors are.
        std::vector<size_t> rows(features_.rows());
        for (size_t row = 0; row < rows.size(); ++row) {
            rows[row] = row / features_.bucket_rows * features_.factor_rows + factors_of(features_, row)[0];
        }
        const std::string set = fmt::format("input.features.{}.", tensors_.size());
        add_input(set + "weight", features_.buckets * features_.factor_rows);
        place(Role::transformer_weight, Role::psqt_weight, 0, rows);
        add_input(set + "virtual_weight", features_.factor_rows);
        place(Role::transformer_factor, Role::psqt_factor, 0, consecutive_rows(0, features_.factor_rows));
    }

    void add_dense_layer(size_t index, bool is_flat) {
        const DenseLayer& layer = shape_.head.layers[index];
        const std::string name =
            (shape_.stacks > 1 ? "layer_stacks." : "") +
            (index + 1 == shape_.head.layers.size() ? "output" : fmt::format("l{}", index + 1));
        const auto add = [&](const std::string& module, Role weight, Role bias, size_t outputs) {
            tensors_.push_back(
                whole_tensor(*find(weight, index), {module + ".weight", {outputs, layer.inputs}}));
            tensors_.push_back(whole_tensor(*find(bias, index), {module + ".bias", {outputs}}));
        };
        add(name + (is_flat ? "" : ".linear"), Role::layer_weight, Role::layer_bias,
            shape_.stacks * layer.outputs);
        if (layer.has_shared_part) {
            add(name + (is_flat ? "_fact" : ".factorized_linear"), Role::shared_weight, Role::shared_bias,
                layer.outputs);
        }
    }

    const Shape& shape_;
    const FeatureSet& features_;
    Parameters parameters_;
    size_t columns_;
    std::vector<PytorchTensor> tensors_;
};

}  // namespace

std::vector<PytorchNaming> pytorch_namings(const Shape& shape) {
    using enum PytorchNaming;
    if (shape.needs_shape_file()) {
        return {own};
    }
    if (shape.features->kind == FeatureKind::half_kp) {
        return {flat};
    }
    if (shape.features->threat_rows() == 0) {
        return {flat, nested, composed};
    }
    if (shape.features->has_threats(kThreatsOf18)) {
        return {nested, composed};
    }
    return {composed};
}

std::vector<PytorchTensor> pytorch_layout(const Shape& shape, PytorchNaming naming) {
    if (naming != PytorchNaming::own) {
        return LayoutBuilder(shape, naming).take();
    }
    return map_to_vector(Parameters(shape),
                         [](const Parameter& one) { return whole_tensor(one.tensor, one.tensor); });
}

}  // namespace plyline::nnue
