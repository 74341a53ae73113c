// A learner made from a loss function that libtorch can differentiate.
#pragma once

#include <string>
#include <vector>

#include "train/learner.h"
#include "train/torch/parameter_store.h"

namespace plyline::train {

// While one lives, products and convolutions on this thread run in bfloat16, if it is told so.
class Autocast {
public:
    Autocast(at::Device device, bool is_on);
    Autocast(const Autocast&) = delete;
    Autocast& operator=(const Autocast&) = delete;
    ~Autocast();

private:
    at::DeviceType type_;
    bool was_on_;
};

// A copy on `device` of part of a payload, so that nothing points into the batch afterwards.
at::Tensor to_device(const void* values, at::IntArrayRef extents, at::ScalarType type, at::Device device);

class TorchLearner : public Learner {
public:
    std::string description() const override;
    double gradient(const stream::Batch& batch, const Step& step) override;
    void apply(const Step& step) override;
    double validate(const stream::Batch& batch) override;
    std::span<const Figure> figures() const override { return figures_; }
    std::optional<SharedMemory> gradient_memory() override { return store_.shared_memory(); }

    std::vector<TensorInfo> tensors() const override { return store_.tensors(); }
    void read_tensor(const std::string& name, std::span<float> values) const override;
    void write_tensor(const std::string& name, std::span<const float> values) override;
    void read_gradient(const std::string& name, std::span<float> values) const override;
    void restart_optimiser() override { store_.restart_optimiser(); }

protected:
    // Each is a float32 of no dimensions.
    struct Losses {
        at::Tensor total;
        std::vector<at::Tensor> figures;  // In the order of those given to the constructor.
    };

    TorchLearner(const LearnerRequest& request, std::vector<StoredTensor> tensors,
                 std::vector<Figure> figures, bool is_mixed_precision);

    at::Device device() const { return device_; }
    const ParameterStore& store() const { return store_; }

private:
    // The means over the batch. `step` is null for a validation, which changes nothing. Autocast is on
    // if the precision is mixed. Throws Error for a batch that the encoding does not allow.
    virtual Losses losses(const stream::Batch& batch, const Step* step) = 0;

    // Called after each update, with gradients off, to change the weights in place.
    virtual void constrain() {}

    Losses forward(const stream::Batch& batch, const Step* step);
    double report(const Losses& measured);

    at::Device device_;
    size_t threads_;
    bool is_mixed_precision_;
    ParameterStore store_;
    std::vector<Figure> figures_;
};

}  // namespace plyline::train
