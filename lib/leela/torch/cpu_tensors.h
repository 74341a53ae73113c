// libtorch's CPU tensors as our kernels take them.
#pragma once

#include <array>
#include <vector>

#include <ATen/core/Tensor.h>
#include <ATen/core/grad_mode.h>

#include "kernels/product.h"
#include "train/torch/autocast.h"
#include "train/torch/threads.h"

namespace plyline::leela::on_cpu {

inline bool is_ours(const at::Tensor& tensor) {
    return tensor.is_cpu() && train::Autocast::precision(tensor.device()) != train::Precision::float16;
}

inline bool is_learning(const at::Tensor& tensor) {
    return at::GradMode::is_enabled() && tensor.requires_grad();
}

// In the type of a product's factors, and outside autograd. Sums are always float32.
inline at::Tensor plain_factor(const at::Tensor& tensor) {
    return tensor.defined() ? train::Autocast::cast(tensor.detach()).contiguous() : tensor;
}

// Of a contiguous tensor, whose last index is the column. It has no data if the tensor is undefined.
inline kernels::MatrixView matrix_of(const at::Tensor& tensor) {
    if (!tensor.defined()) {
        return {};
    }
    const size_t columns = tensor.size(-1);
    return {static_cast<std::byte*>(tensor.data_ptr()),
            tensor.scalar_type() == at::kFloat ? kernels::Precision::float32 : kernels::Precision::bfloat16,
            tensor.numel() / columns, columns, columns};
}

// Shows one view at a time as float32: in place if it is that, and else through a copy. A view has no gaps
// between its rows, and null stands for one without data.
class AsFloats {
public:
    float* room_for(const kernels::MatrixView& view) {
        view_ = view;
        copy_.resize(view.precision == kernels::Precision::float32 ? 0 : view.rows * view.columns);
        return copy_.empty() ? reinterpret_cast<float*>(view.data) : copy_.data();
    }

    float* read(const kernels::MatrixView& view) {
        float* values = room_for(view);
        if (!copy_.empty()) {
            kernels::convert(view, kernels::view_of(values, view.rows, view.columns));
        }
        return values;
    }

    // To the last view.
    void write() const {
        if (!copy_.empty()) {
            kernels::convert(kernels::view_of(copy_.data(), view_.rows, view_.columns), view_);
        }
    }

private:
    kernels::MatrixView view_;
    std::vector<float> copy_;
};

inline int64_t parts_for(size_t items) {
    return static_cast<int64_t>(std::min(train::free_threads(), items));
}

// Calls work(part, first, end) for parts_for() equal runs of the items, one on each thread.
inline void share_out(size_t items, const std::function<void(size_t, size_t, size_t)>& work) {
    const size_t parts = parts_for(items);
    train::parallel_for(parts,
                        [&](size_t part) { work(part, items * part / parts, items * (part + 1) / parts); });
}

// Their memory serves from one call to the next.
inline std::array<kernels::PackedMatrix, 2>& packing_room() {
    thread_local std::array<kernels::PackedMatrix, 2> room;
    return room;
}

}  // namespace plyline::leela::on_cpu
