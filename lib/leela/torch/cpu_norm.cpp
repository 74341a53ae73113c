#include <ATen/ops/empty_like.h>

#include "leela/torch/cpu_operators.h"
#include "leela/torch/cpu_tensors.h"
#include "leela/tuned/token_kernels.h"
#include "train/torch/own_gradient.h"

namespace plyline::leela::on_cpu {
namespace {

using at::Tensor;

struct KeptNorm {
    NormRow row;
    Tensor scale;       // Which the row points into.
    Tensor normalised;  // In the branch's type.
    Tensor gains;

    // At the input, the branch, the scale and the shift.
    std::vector<Tensor> backward(const Tensor& gradient) const {
        const size_t rows = gains.numel();
        const Tensor at_input = at::empty_like(gradient);
        const Tensor at_branch = at::empty_like(normalised);
        const Tensor sums = scale.new_zeros({parts_for(rows), 2, scale.size(0)});
        share_out(rows, [&](size_t part, size_t first, size_t end) {
            const std::array views = {matrix_of(gradient), matrix_of(normalised), matrix_of(at_input),
                                      matrix_of(at_branch)};
            const float* gain = gains.data_ptr<float>();
            float* own_sums = matrix_of(sums).floats(2 * part);
            AsFloats kept;
            AsFloats found;
            for (size_t index = first; index < end; ++index) {
                token_kernels().norm_gradient(
                    row, views[0].floats(index), kept.read(views[1].row_range(index, 1)), gain[index],
                    views[2].floats(index), found.room_for(views[3].row_range(index, 1)), own_sums);
                found.write();
            }
        });
        const Tensor total = sums.sum(0);
        return {at_input, at_branch, total[0], total[1]};
    }
};

}  // namespace

Tensor normalised_sum(const Tensor& input, const Tensor& branch, const ResidualNorm& norm) {
    if (!is_ours(input) || input.size(-1) % kernels::kPanelColumns != 0) {
        return {};
    }
    const Tensor stream = input.detach().to(at::kFloat).contiguous();
    const Tensor added = plain_factor(branch);
    Tensor result = at::empty_like(stream);
    const size_t rows = matrix_of(stream).rows;
    const KeptNorm kept = {
        {matrix_of(stream).columns, static_cast<float>(norm.alpha), static_cast<float>(norm.epsilon),
         norm.scale.data_ptr<float>(), norm.shift.data_ptr<float>()},
        norm.scale.detach(),
        at::empty_like(added),
        stream.new_empty({static_cast<int64_t>(rows)})};
    share_out(rows, [&](size_t, size_t first, size_t end) {
        const std::array views = {matrix_of(stream), matrix_of(added), matrix_of(kept.normalised),
                                  matrix_of(result)};
        auto* gain = kept.gains.data_ptr<float>();
        AsFloats addend;
        AsFloats normalised;
        for (size_t index = first; index < end; ++index) {
            gain[index] = token_kernels().norm(
                kept.row, views[0].floats(index), addend.read(views[1].row_range(index, 1)),
                normalised.room_for(views[2].row_range(index, 1)), views[3].floats(index));
            normalised.write();
        }
    });
    if (!is_learning(norm.scale)) {
        return result;
    }
    return train::with_gradient(
        {input, branch, norm.scale, norm.shift}, result,
        [kept](const Tensor& gradient) { return kept.backward(gradient.contiguous()); });
}

}  // namespace plyline::leela::on_cpu
