#include <numeric>

#include <ATen/ops/empty_like.h>
#include <ATen/ops/from_blob.h>

#include "core/bytes.h"
#include "kernels/streamed_product.h"
#include "leela/torch/cpu_operators.h"
#include "leela/torch/cpu_tensors.h"
#include "leela/tuned/token_kernels.h"
#include "train/torch/own_gradient.h"

namespace plyline::leela::on_cpu {
namespace {

using at::Tensor;
using kernels::kPanelColumns;
using kernels::MatrixView;
using kernels::PackedMatrix;

// So many rows of a layer's inputs and outputs stay in L2.
constexpr size_t kBlockRows = 192;
// With fewer, packing the weights would cost more than it gains.
constexpr int64_t kLeastRowsToPack = 64;

// A layer's weights, [output][input] or as packed() makes them.
struct RightFactor {
    const Tensor& weights;
    bool takes_inputs = true;  // Or else the gradient at the outputs.

    const PackedMatrix* packed() const {
        return weights.dim() == 2
                   ? nullptr
                   : static_cast<const PackedMatrix*>(weights.storage().data_ptr().get_context());
    }
};

// Gets a block of a result, and its first row and column.
using BlockVisitor = std::function<void(const MatrixView&, size_t, size_t)>;

// out = left right + bias. Each thread takes its own columns, and calls `finish` on each block of them while
// that is in its cache.
void multiply(const MatrixView& left, RightFactor right, const float* bias, const MatrixView& out,
              const BlockVisitor& finish = {}) {
    const size_t threads = train::free_threads();
    const size_t column_parts = std::gcd(threads, out.columns / kPanelColumns);
    const size_t row_parts = threads / column_parts;
    const size_t width = out.columns / column_parts;
    train::parallel_for(threads, [&](size_t part) {
        const size_t first = part % column_parts * width;
        const kernels::Finish add_bias = {.bias = bias ? bias + first : nullptr};
        PackedMatrix& own = packing_room().front();
        if (!right.packed()) {
            const MatrixView weights = matrix_of(right.weights);
            right.takes_inputs ? own.pack_transposed(weights.row_range(first, width), left.precision)
                               : own.pack(weights.column_range(first, width), left.precision);
        }
        const size_t end = out.rows * (part / column_parts + 1) / row_parts;
        for (size_t row = out.rows * (part / column_parts) / row_parts; row < end; row += kBlockRows) {
            const MatrixView rows = left.row_range(row, std::min(kBlockRows, end - row));
            const MatrixView block = out.row_range(row, rows.rows).column_range(first, width);
            right.packed() ? kernels::multiply_streamed(rows, *right.packed(), first, block, add_bias)
                           : kernels::multiply(rows, own, block, add_bias);
            if (finish) {
                finish(block, row, first);
            }
        }
    });
}

// In place. The derivatives may have no data.
void activate_block(Activation activation, const MatrixView& sums, const MatrixView& derivatives) {
    AsFloats values;
    AsFloats found;
    for (size_t row = 0; row < sums.rows; ++row) {
        float* line = values.read(sums.row_range(row, 1));
        token_kernels().activate(activation, {line, sums.columns}, line,
                                 derivatives.data ? found.room_for(derivatives.row_range(row, 1)) : nullptr);
        values.write();
        found.write();
    }
}

// From the gradient at the sums. Each thread adds up the weights' gradient over its own rows.
std::vector<Tensor> linear_gradients(const Tensor& input, const Tensor& weights, const Tensor& at_sums) {
    const MatrixView gradient = matrix_of(at_sums);
    const Tensor at_input = at::empty_like(input);
    multiply(gradient, {weights, false}, nullptr, matrix_of(at_input));

    const int64_t parts = parts_for(divide_up(gradient.rows, kBlockRows));
    const Tensor at_weights = weights.new_empty({parts, weights.size(0), weights.size(1)});
    const Tensor at_bias = weights.new_zeros({parts, weights.size(0)});
    share_out(divide_up(gradient.rows, kBlockRows), [&](size_t part, size_t first, size_t end) {
        auto& [left, right] = packing_room();
        const MatrixView sums = matrix_of(at_weights).row_range(part * gradient.columns, gradient.columns);
        for (size_t block = first; block < end; ++block) {
            const size_t row = block * kBlockRows;
            const size_t rows = std::min(kBlockRows, gradient.rows - row);
            left.pack(gradient.row_range(row, rows), gradient.precision);
            kernels::add_column_sums(gradient.row_range(row, rows), matrix_of(at_bias).floats(part));
            right.pack(matrix_of(input).row_range(row, rows), gradient.precision);
            kernels::multiply_transposed(left, right, sums, {.addend = block == first ? MatrixView() : sums});
        }
    });
    return {at_input, parts == 1 ? at_weights[0] : at_weights.sum(0), at_bias.sum(0)};
}

float* floats_of(const Tensor& tensor, size_t offset = 0) {
    return tensor.defined() ? tensor.data_ptr<float>() + offset : nullptr;
}

}  // namespace

Tensor activated(const Tensor& sums, Activation activation) {
    if (!has_kernel(activation) || !is_ours(sums) || !sums.is_non_overlapping_and_dense()) {
        return {};
    }
    const Tensor floats = sums.detach().to(at::kFloat);
    const Tensor values = at::empty_like(floats);
    const Tensor derivatives = is_learning(sums) ? at::empty_like(floats) : Tensor();
    share_out(sums.numel(), [&](size_t, size_t first, size_t end) {
        token_kernels().activate(activation, {floats_of(floats, first), end - first},
                                 floats_of(values, first), floats_of(derivatives, first));
    });
    const auto backward = [derivatives](const Tensor& gradient) {
        return std::vector{derivatives.mul_(gradient)};
    };
    return (is_learning(sums) ? train::with_gradient({sums}, values, backward) : values)
        .to(sums.scalar_type());
}

Tensor packed(const Tensor& weights) {
    if (weights.size(0) % kPanelColumns != 0) {
        return weights;
    }
    auto matrix = std::make_unique<PackedMatrix>();
    matrix->pack(matrix_of(weights.t().contiguous()), kernels::Precision::float32);
    void* words = const_cast<uint32_t*>(matrix->panel(0));
    return at::for_blob(words, {weights.size(0), weights.size(1), 1})
        .context(matrix.release(), [](void* owner) { delete static_cast<PackedMatrix*>(owner); })
        .make_tensor();
}

Tensor activated_linear(const Tensor& input, const Tensor& weights, const Tensor& bias,
                        Activation activation) {
    const bool is_worth_packing = is_ours(input) && input.numel() >= kLeastRowsToPack * input.size(-1) &&
                                  weights.size(0) % kPanelColumns == 0 &&
                                  weights.size(1) % kPanelColumns == 0;
    if (RightFactor{weights}.packed() == nullptr && !is_worth_packing) {
        return {};
    }
    const Tensor rows = plain_factor(input);
    at::DimVector sizes(rows.sizes());
    sizes.back() = weights.size(0);
    Tensor result = rows.new_empty(sizes);
    const Tensor derivatives =
        is_learning(weights) && has_kernel(activation) ? at::empty_like(result) : Tensor();
    const BlockVisitor activate = [&](const MatrixView& block, size_t row, size_t column) {
        activate_block(
            activation, block,
            derivatives.defined()
                ? matrix_of(derivatives).row_range(row, block.rows).column_range(column, block.columns)
                : MatrixView());
    };
    multiply(matrix_of(rows), {weights}, floats_of(bias), matrix_of(result),
             has_kernel(activation) ? activate : BlockVisitor());
    if (!is_learning(weights)) {
        return result;
    }
    return train::with_gradient(
        {input, weights, bias}, result, [rows, weights, derivatives](const Tensor& gradient) {
            return linear_gradients(
                rows, weights, derivatives.defined() ? derivatives.mul_(gradient) : gradient.contiguous());
        });
}

}  // namespace plyline::leela::on_cpu
