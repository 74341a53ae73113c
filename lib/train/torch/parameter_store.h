// A libtorch net's tensors with their gradient and optimiser. Each kind of state is one flat tensor, of
// which the named ones are views, so a step is one pass and an all-reduce one call.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>

#include "train/learner.h"

namespace plyline::train {

struct StoredTensor {
    TensorInfo info;
    bool is_trained = true;  // Or else a statistic that the forward pass keeps, such as batch norm's.
};

class ParameterStore {
public:
    // Tensors of four dimensions lie channels last. Throws UsageError for an optimiser that it lacks.
    ParameterStore(std::vector<StoredTensor> tensors, const OptimiserSettings& optimiser, at::Device device);

    // backward() adds to the gradient of one that is trained.
    const at::Tensor& at(const std::string& name) const { return leaves_[index_of(name)]; }
    bool contains(const std::string& name) const;

    void clear_gradient();

    // Clips the gradient and moves the weights. On a GPU the host does not wait for it.
    void apply(const Step& step);

    // The same by tensor operations, as on a GPU.
    void apply_on_device(const Step& step);

    // As in Learner. The optimiser's names are "optimizer.first_moment.NAME" and the like.
    std::vector<TensorInfo> tensors() const;
    void read_tensor(const std::string& name, std::span<float> values) const;
    void write_tensor(const std::string& name, std::span<const float> values);
    void read_gradient(const std::string& name, std::span<float> values) const;
    void restart_optimiser();
    SharedMemory shared_memory() const;

private:
    struct Kept {
        std::string prefix;
        at::Tensor flat;
    };

    size_t index_of(const std::string& name) const;
    std::vector<Kept> optimiser_state() const;
    at::Tensor view_of(const at::Tensor& flat, size_t index) const;
    at::Tensor find(const std::string& name) const;

    std::vector<StoredTensor> stored_;
    std::vector<int64_t> offsets_;
    std::vector<at::Tensor> leaves_;
    OptimiserSettings optimiser_;
    at::Tensor weights_;
    at::Tensor statistics_;
    at::Tensor gradient_;
    at::Tensor first_moment_;
    at::Tensor second_moment_;  // Undefined, like the next, unless the optimiser keeps it.
    at::Tensor slow_weights_;
};

}  // namespace plyline::train
