#include <cmath>

#include <ATen/ops/empty_like.h>

#include "leela/torch/cpu_operators.h"
#include "leela/torch/cpu_tensors.h"
#include "leela/tuned/token_kernels.h"
#include "train/torch/own_gradient.h"

namespace plyline::leela::on_cpu {
namespace {

using at::Tensor;
using kernels::MatrixView;

MatrixView square_of(const float* logits) {
    return kernels::view_of(logits, kAttentionSide, kAttentionSide);
}

// One head of one board, and the room that a thread needs for it.
struct HeadWork {
    size_t heads = 0;
    size_t index = 0;
    MatrixView own_square;  // In the factors' precision.
    AsFloats logits;
    AsFloats chances;
    AsFloats bias;

    // Of [sample][square][head][channel].
    MatrixView in(const Tensor& tokens) const {
        const size_t width = tokens.size(2) / heads;
        return matrix_of(tokens)
            .row_range(index / heads * kAttentionSide, kAttentionSide)
            .column_range(index % heads * width, width);
    }

    // Of [sample][head][asking square][square], which may be undefined.
    MatrixView square_in(const Tensor& squares) const {
        return squares.defined() ? matrix_of(squares).row_range(index * kAttentionSide, kAttentionSide)
                                 : MatrixView();
    }
};

struct Attention {
    Tensor queries;
    Tensor keys;
    Tensor values;
    int64_t heads = 0;
    Tensor chances;  // Kept for the gradient, or else undefined.

    float scale() const {
        const int64_t depth = queries.size(2) / heads;
        return 1 / std::sqrt(static_cast<float>(depth));
    }

    void for_each_head(const std::function<void(HeadWork&)>& work) const {
        share_out(queries.size(0) * heads, [&](size_t, size_t first, size_t end) {
            alignas(64) std::array<float, kAttentionLogits> room;
            HeadWork head = {static_cast<size_t>(heads), first, square_of(room.data())};
            head.own_square.precision = matrix_of(queries).precision;
            for (; head.index < end; ++head.index) {
                work(head);
            }
        });
    }

    Tensor forward(const Tensor& bias) const {
        Tensor result = at::empty_like(values);
        for_each_head([&](HeadWork& head) {
            kernels::PackedMatrix& packed = packing_room().front();
            const MatrixView square = chances.defined() ? head.square_in(chances) : head.own_square;
            float* logits = head.logits.room_for(square);
            packed.pack_transposed(head.in(keys), square.precision);
            kernels::multiply(head.in(queries), packed, square_of(logits));
            token_kernels().softmax(logits, scale(), head.bias.read(head.square_in(bias)));
            head.logits.write();
            packed.pack(head.in(values), square.precision);
            kernels::multiply(square, packed, head.in(result));
        });
        return result;
    }

    // At the queries, the keys, the values and any bias.
    std::vector<Tensor> backward(const Tensor& gradient, bool has_bias) const {
        std::vector<Tensor> found = {at::empty_like(queries), at::empty_like(keys), at::empty_like(values),
                                     has_bias ? at::empty_like(chances) : Tensor()};
        for_each_head([&](HeadWork& head) {
            auto& [left, right] = packing_room();
            const kernels::Precision precision = head.own_square.precision;
            left.pack(head.square_in(chances), precision);
            right.pack(head.in(gradient), precision);
            kernels::multiply_transposed(left, right, head.in(found[2]));

            float* at_logits = head.logits.room_for(head.own_square);
            right.pack_transposed(head.in(values), precision);
            kernels::multiply(head.in(gradient), right, square_of(at_logits));
            token_kernels().softmax_gradient(head.chances.read(head.square_in(chances)), scale(), at_logits,
                                             head.bias.room_for(head.square_in(found[3])));
            head.logits.write();
            head.bias.write();

            right.pack(head.in(keys), precision);
            kernels::multiply(head.own_square, right, head.in(found[0]));
            left.pack(head.own_square, precision);
            right.pack(head.in(queries), precision);
            kernels::multiply_transposed(left, right, head.in(found[1]));
        });
        return found;
    }
};

}  // namespace

Tensor attention(const Tensor& queries, const Tensor& keys, const Tensor& values, const Tensor& bias,
                 int64_t heads) {
    if (!is_ours(queries) || queries.size(2) / heads % kernels::kPanelColumns != 0) {
        return {};
    }
    Attention attention = {plain_factor(queries), plain_factor(keys), plain_factor(values), heads};
    if (is_learning(queries)) {
        attention.chances =
            attention.queries.new_empty({queries.size(0), heads, kAttentionSide, kAttentionSide});
    }
    Tensor result = attention.forward(plain_factor(bias));
    if (!is_learning(queries)) {
        return result;
    }
    return train::with_gradient({queries, keys, values, bias}, result,
                                [attention, has_bias = bias.defined()](const Tensor& gradient) {
                                    return attention.backward(gradient.contiguous(), has_bias);
                                });
}

}  // namespace plyline::leela::on_cpu
