// The store of the learners that use libtorch: flat tensors on any device, of which autograd's are views.
#pragma once

#include <map>

#include <ATen/core/Tensor.h>

#include "train/learner.h"
#include "train/torch/loss_scale.h"

namespace plyline::train {

class TorchStore : public ParameterStore {
public:
    // Tensors of four dimensions lie channels last. With a `scale_name`, the loss is scaled as float16 needs,
    // and the scale is a tensor of that name.
    TorchStore(const std::vector<Parameter>& parameters, const OptimiserSettings& optimiser,
               at::Device device, const std::optional<std::string>& scale_name = std::nullopt);

    const at::Tensor& at(const std::string& name) const { return leaves_.at(name); }

    // Adds this part's share of the gradient of a loss that was computed from at().
    void add_gradient(const at::Tensor& loss, const Step& step);
    void restart_optimiser() override;

protected:
    bool needs_norm() const override { return scale_ || ParameterStore::needs_norm(); }
    float* array(Slot slot) override { return arrays_[slot].data_ptr<float>(); }
    void lend(Slot slot, size_t offset, size_t size, Access access, const Visitor& visit) override;
    void measure_gradient(const NormRule& rule) override;
    std::optional<float> gradient_scale() override;
    void update() override;

private:
    at::Tensor part(size_t slot, size_t offset, size_t size) const {
        return arrays_[slot].narrow(0, static_cast<int64_t>(offset), static_cast<int64_t>(size));
    }
    // In one pass, where libtorch's operators take a dozen.
    void update_on_host();
    void keep_unless_skipped(const at::Tensor& kept, const at::Tensor& next) const;

    std::array<at::Tensor, kStateSlots + 1> arrays_;
    std::map<std::string, at::Tensor> leaves_;
    std::vector<Piece> pieces_;
    NormEffects<at::Tensor> norm_;
    std::optional<LossScale> scale_;
    at::Tensor skips_;  // With a scale: whether the gradient has overflowed. The host does not wait to know.
};

}  // namespace plyline::train
