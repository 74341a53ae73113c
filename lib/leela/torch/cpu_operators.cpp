#include "leela/torch/cpu_operators.h"

#include <cmath>
#include <numeric>

#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty_like.h>

#include "kernels/product.h"
#include "leela/tuned/token_kernels.h"
#include "train/torch/autocast.h"
#include "train/torch/own_gradient.h"
#include "train/torch/threads.h"

namespace plyline::leela::on_cpu {
namespace {

using at::Tensor;
using kernels::kPanelColumns;
using kernels::MatrixView;
using kernels::PackedMatrix;

constexpr kernels::Precision kFloat32 = kernels::Precision::float32;
// So many rows of a layer's inputs and outputs stay in L2.
constexpr size_t kBlockRows = 192;

bool is_ours(const Tensor& tensor) {
    return tensor.is_cpu() && tensor.scalar_type() == at::kFloat && !train::Autocast::is_on(tensor.device());
}

bool is_learning(const Tensor& tensor) {
    return at::GradMode::is_enabled() && tensor.requires_grad();
}

float* floats_of(const Tensor& tensor, size_t offset = 0) {
    return tensor.defined() ? tensor.data_ptr<float>() + offset : nullptr;
}

// Of a contiguous tensor, whose last index is the column.
MatrixView matrix_of(const Tensor& tensor) {
    return kernels::view_of(floats_of(tensor), tensor.numel() / tensor.size(-1), tensor.size(-1));
}

// Calls work(part, first, count) for equal runs of the items, one on each thread.
void share_out(size_t items, const std::function<void(size_t, size_t, size_t)>& work) {
    const size_t parts = std::min<size_t>(at::get_num_threads(), items);
    train::parallel_for(parts, [&](size_t part) {
        const size_t first = items * part / parts;
        work(part, first, items * (part + 1) / parts - first);
    });
}

// Their memory serves from one call to the next.
std::array<PackedMatrix, 2>& packing_room() {
    thread_local std::array<PackedMatrix, 2> room;
    return room;
}

// The rows of `out` = left right, or left (right transposed), plus the bias. Each thread packs its own
// columns, and calls `finish` on each block of them while that is in its cache.
void multiply(const MatrixView& left, const MatrixView& right, bool is_transposed, const float* bias,
              const MatrixView& out, const std::function<void(const MatrixView&)>& finish = {}) {
    const size_t panels = out.columns / kPanelColumns;
    const size_t column_parts = std::gcd<size_t>(at::get_num_threads(), panels);
    const size_t row_parts = at::get_num_threads() / column_parts;
    const size_t width = out.columns / column_parts;
    train::parallel_for(column_parts * row_parts, [&](size_t part) {
        const size_t column = part % column_parts * width;
        PackedMatrix& packed = packing_room().front();
        is_transposed ? packed.pack_transposed(right.row_range(column, width), kFloat32)
                      : packed.pack(right.column_range(column, width), kFloat32);
        const size_t end = out.rows * (part / column_parts + 1) / row_parts;
        for (size_t row = out.rows * (part / column_parts) / row_parts; row < end; row += kBlockRows) {
            const size_t rows = std::min(kBlockRows, end - row);
            const MatrixView block = out.row_range(row, rows).column_range(column, width);
            kernels::multiply(left.row_range(row, rows), packed, block,
                              {.bias = bias ? bias + column : nullptr});
            if (finish) {
                finish(block);
            }
        }
    });
}

// From the gradient at the sums. Each thread adds up the weights' gradient over its own rows.
std::vector<Tensor> linear_gradients(const Tensor& input, const Tensor& weights, const Tensor& at_sums) {
    const MatrixView gradient = matrix_of(at_sums);
    const Tensor at_input = at::empty_like(input);
    multiply(gradient, matrix_of(weights), false, nullptr, matrix_of(at_input));

    const int64_t parts = std::min<int64_t>(at::get_num_threads(), static_cast<int64_t>(gradient.rows));
    const Tensor at_weights = weights.new_empty({parts, weights.size(0), weights.size(1)});
    const Tensor at_bias = weights.new_zeros({parts, weights.size(0)});
    share_out(gradient.rows, [&](size_t part, size_t first, size_t count) {
        auto& [left, right] = packing_room();
        const MatrixView sums = matrix_of(at_weights).row_range(part * gradient.columns, gradient.columns);
        for (size_t done = 0; done < count; done += kBlockRows) {
            const size_t rows = std::min(kBlockRows, count - done);
            left.pack(gradient.row_range(first + done, rows), kFloat32);
            kernels::add_column_sums(gradient.row_range(first + done, rows), matrix_of(at_bias).floats(part));
            right.pack(matrix_of(input).row_range(first + done, rows), kFloat32);
            kernels::multiply_transposed(left, right, sums, {.addend = done == 0 ? MatrixView() : sums});
        }
    });
    return {at_input, parts == 1 ? at_weights[0] : at_weights.sum(0), at_bias.sum(0)};
}

// One head of one board in tensors of [sample][square][head][channel].
class HeadPlace {
public:
    HeadPlace(size_t index, int64_t heads) : index_(index), heads_(heads) {}

    MatrixView in(const Tensor& tokens) const {
        const size_t width = tokens.size(2) / heads_;
        return matrix_of(tokens)
            .row_range(index_ / heads_ * kAttentionSide, kAttentionSide)
            .column_range(index_ % heads_ * width, width);
    }
    // Null for an undefined tensor.
    float* logits_in(const Tensor& logits) const { return floats_of(logits, index_ * kAttentionLogits); }

private:
    size_t index_;
    size_t heads_;
};

MatrixView square_of(const float* logits) {
    return kernels::view_of(logits, kAttentionSide, kAttentionSide);
}

struct Attention {
    Tensor queries;
    Tensor keys;
    Tensor values;
    int64_t heads = 0;
    Tensor chances;  // Kept for the gradient, or else undefined.

    float scale() const { return 1 / std::sqrt(static_cast<float>(queries.size(2) / heads)); }

    void for_each_head(const std::function<void(HeadPlace, float*)>& work) const {
        share_out(queries.size(0) * heads, [&](size_t, size_t first, size_t count) {
            std::array<float, kAttentionLogits> scratch;
            for (size_t index = first; index < first + count; ++index) {
                work({index, heads}, scratch.data());
            }
        });
    }

    Tensor forward(const Tensor& bias) const {
        Tensor result = at::empty_like(values);
        for_each_head([&](HeadPlace head, float* scratch) {
            PackedMatrix& packed = packing_room().front();
            float* logits = chances.defined() ? head.logits_in(chances) : scratch;
            packed.pack_transposed(head.in(keys), kFloat32);
            kernels::multiply(head.in(queries), packed, square_of(logits));
            token_kernels().softmax(logits, scale(), head.logits_in(bias));
            packed.pack(head.in(values), kFloat32);
            kernels::multiply(square_of(logits), packed, head.in(result));
        });
        return result;
    }

    // At the queries, the keys, the values and any bias.
    std::vector<Tensor> backward(const Tensor& gradient, bool has_bias) const {
        std::vector<Tensor> found = {at::empty_like(queries), at::empty_like(keys), at::empty_like(values),
                                     has_bias ? at::empty_like(chances) : Tensor()};
        for_each_head([&](HeadPlace head, float* at_logits) {
            auto& [left, right] = packing_room();
            left.pack(square_of(head.logits_in(chances)), kFloat32);
            right.pack(head.in(gradient), kFloat32);
            kernels::multiply_transposed(left, right, head.in(found[2]));
            right.pack_transposed(head.in(values), kFloat32);
            kernels::multiply(head.in(gradient), right, square_of(at_logits));
            token_kernels().softmax_gradient(head.logits_in(chances), scale(), at_logits,
                                             head.logits_in(found[3]));
            right.pack(head.in(keys), kFloat32);
            kernels::multiply(square_of(at_logits), right, head.in(found[0]));
            left.pack(square_of(at_logits), kFloat32);
            right.pack(head.in(queries), kFloat32);
            kernels::multiply_transposed(left, right, head.in(found[1]));
        });
        return found;
    }
};

}  // namespace

Tensor activated(const Tensor& sums, Activation activation) {
    if (!has_kernel(activation) || !is_ours(sums) || !sums.is_non_overlapping_and_dense()) {
        return {};
    }
    const Tensor values = at::empty_like(sums);
    const Tensor derivatives = is_learning(sums) ? at::empty_like(sums) : Tensor();
    share_out(sums.numel(), [&](size_t, size_t first, size_t count) {
        token_kernels().activate(activation, {floats_of(sums, first), count}, floats_of(values, first),
                                 floats_of(derivatives, first));
    });
    return !is_learning(sums) ? values
                              : train::with_gradient({sums}, values, [derivatives](const Tensor& gradient) {
                                    return std::vector{derivatives.mul_(gradient)};
                                });
}

// The layers that take a whole board have few rows for their size, and packing would cost more than it gains.
Tensor activated_linear(const Tensor& input, const Tensor& weights, const Tensor& bias,
                        Activation activation) {
    if (input.dim() != 3 || !is_ours(input) || weights.size(0) % kPanelColumns != 0 ||
        weights.size(1) % kPanelColumns != 0 || !(has_kernel(activation) || activation == Activation::none)) {
        return {};
    }
    const Tensor rows = input.detach().contiguous();
    const Tensor result = rows.new_empty({rows.size(0), rows.size(1), weights.size(0)});
    const Tensor derivatives =
        is_learning(weights) && has_kernel(activation) ? at::empty_like(result) : Tensor();
    multiply(matrix_of(rows), matrix_of(weights), true, floats_of(bias), matrix_of(result),
             [&](const MatrixView& block) {
                 for (size_t row = 0; row < block.rows && has_kernel(activation); ++row) {
                     float* sums = block.floats(row);
                     token_kernels().activate(activation, {sums, block.columns}, sums,
                                              floats_of(derivatives, sums - floats_of(result)));
                 }
             });
    if (!is_learning(weights)) {
        return result;
    }
    return train::with_gradient(
        {input, weights, bias}, result, [rows, weights, derivatives](const Tensor& gradient) {
            return linear_gradients(
                rows, weights, derivatives.defined() ? derivatives.mul_(gradient) : gradient.contiguous());
        });
}

Tensor attention(const Tensor& queries, const Tensor& keys, const Tensor& values, const Tensor& bias,
                 int64_t heads) {
    if (!is_ours(queries) || queries.size(2) / heads % kPanelColumns != 0) {
        return {};
    }
    Attention attention = {queries.detach().contiguous(), keys.detach().contiguous(),
                           values.detach().contiguous(), heads};
    if (is_learning(queries)) {
        attention.chances =
            attention.queries.new_empty({queries.size(0), heads, kAttentionSide, kAttentionSide});
    }
    const Tensor result = attention.forward(bias.defined() ? bias.detach().contiguous() : bias);
    if (!is_learning(queries)) {
        return result;
    }
    return train::with_gradient({queries, keys, values, bias}, result,
                                [attention, has_bias = bias.defined()](const Tensor& gradient) {
                                    return attention.backward(gradient.contiguous(), has_bias);
                                });
}

}  // namespace plyline::leela::on_cpu
