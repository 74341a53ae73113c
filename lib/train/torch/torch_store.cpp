#include "train/torch/torch_store.h"

#include <algorithm>
#include <numeric>

#include <ATen/TensorOperators.h>
#include <ATen/ops/clamp_max.h>
#include <ATen/ops/clamp_min.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/sqrt.h>
#include <ATen/ops/zeros.h>

#include "train/optim/vector_rule.h"
#include "train/torch/threads.h"

namespace plyline::train {
namespace {

// Each tensor starts on a cache line.
constexpr size_t kAlignedFloats = 16;

std::vector<Parameter> with_scale(std::vector<Parameter> parameters, const std::optional<std::string>& name) {
    if (name) {
        parameters.push_back({{*name, {LossScale::kStateSize}}, Group::statistic});
    }
    return parameters;
}

std::vector<size_t> strides_of(const TensorInfo& tensor) {
    const std::vector<size_t>& shape = tensor.shape;
    if (shape.size() == 4) {
        return {shape[1] * shape[2] * shape[3], 1, shape[1] * shape[3], shape[1]};
    }
    std::vector<size_t> strides(shape.size());
    std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), size_t{1}, std::multiplies());
    return strides;
}

LayoutMaker layouts_of(std::vector<Parameter> parameters) {
    return [parameters = std::move(parameters)](size_t index) {
        const TensorInfo& tensor = parameters[index].tensor;
        return strided_layout(plain_layout(tensor, kAlignedFloats).size, tensor.shape, strides_of(tensor));
    };
}

std::vector<int64_t> signed_sizes(const std::vector<size_t>& sizes) {
    return {sizes.begin(), sizes.end()};
}

}  // namespace

TorchStore::TorchStore(const std::vector<Parameter>& parameters, const OptimiserSettings& optimiser,
                       at::Device device, const std::optional<std::string>& scale_name)
    : ParameterStore(with_scale(parameters, scale_name), optimiser,
                     layouts_of(with_scale(parameters, scale_name))),
      norm_{at::ones({}, device), at::ones({}, device)} {
    // A step is a dozen operators. On the CPU their results should stay in the cache.
    constexpr size_t kCachedFloats = size_t{1} << 17;
    pieces_ = cut_into_pieces(device.is_cpu() ? kCachedFloats : SIZE_MAX);
    for (size_t slot = 0; slot < arrays_.size(); ++slot) {
        arrays_[slot] = at::zeros({static_cast<int64_t>(size_of(static_cast<Slot>(slot)))}, device);
    }
    for (const Entry& entry : entries()) {
        const auto view_in = [&](Slot slot) {
            return arrays_[slot].as_strided(signed_sizes(entry.tensor.shape),
                                            signed_sizes(strides_of(entry.tensor)),
                                            static_cast<int64_t>(entry.offset));
        };
        // With a version of its own, so that changing one in place does not spoil another's graph.
        const at::Tensor& leaf = leaves_[entry.tensor.name] = view_in(Slot::weights).variable_data();
        if (entry.group != Group::statistic) {
            leaf.set_requires_grad(true);
            leaf.mutable_grad() = view_in(Slot::gradient);
        }
    }
    if (scale_name) {
        scale_.emplace(at(*scale_name));
    }
}

void TorchStore::add_gradient(const at::Tensor& loss, const Step& step) {
    if (step.part == 0) {
        arrays_[Slot::gradient].zero_();
    }
    (scale_ ? scale_->scaled(loss) : loss).div(static_cast<double>(step.parts)).backward();
}

void TorchStore::restart_optimiser() {
    ParameterStore::restart_optimiser();
    if (scale_) {
        scale_->restart();
    }
}

void TorchStore::lend(Slot slot, size_t offset, size_t size, Access access, const Visitor& visit) {
    const at::Tensor stored = part(slot, offset, size);
    const bool is_scaled = slot == Slot::gradient && scale_ && access == Access::read;
    const at::Tensor host = (is_scaled ? scale_->unscaled(stored) : stored).cpu();
    visit({host.data_ptr<float>(), size});
    if (access == Access::write && !stored.is_cpu()) {
        stored.copy_(host);
    }
}

void TorchStore::keep_unless_skipped(const at::Tensor& kept, const at::Tensor& next) const {
    kept.copy_(scale_ ? kept.where(skips_, next) : next);
}

void TorchStore::measure_gradient(const NormRule& rule) {
    at::Tensor norm = arrays_[Slot::gradient].norm(2, at::kDouble);
    if (scale_) {
        norm = scale_->unscaled(norm);
        skips_ = scale_->adapt(norm);
    }
    const at::Tensor kept = part(Slot::weights, mean_offset(), 1).squeeze();
    at::Tensor mean = kept;
    norm_ = accept_norm(rule, norm.to(at::kFloat), mean);
    keep_unless_skipped(kept, mean);
}

std::optional<float> TorchStore::gradient_scale() {
    return scale_ && skips_.item<bool>() ? std::nullopt : std::optional(norm_.gradient_scale.item<float>());
}

void TorchStore::update_on_host() {
    const NormEffects<float> norm = {norm_.gradient_scale.item<float>(), norm_.usual_gradient.item<float>()};
    parallel_for(pieces_.size(), [&](size_t index) {
        const Piece& piece = pieces_[index];
        SlotArrays state = {};
        for (size_t slot = 0; slot < kStateSlots; ++slot) {
            state[slot] =
                arrays_[slot].numel() > 0 ? arrays_[slot].data_ptr<float>() + piece.offset : nullptr;
        }
        update_floats({entries()[piece.entry].rule, norm}, state,
                      {array(Slot::gradient) + piece.offset, piece.size}, nullptr);
    });
}

void TorchStore::update() {
    if (arrays_.front().is_cpu() && !scale_ &&
        std::ranges::none_of(pieces_, [](const Piece& piece) { return piece.addend_offset.has_value(); })) {
        update_on_host();
        return;
    }
    const NormEffects<at::Tensor> norm = {
        scale_ ? scale_->unscaled(norm_.gradient_scale) : norm_.gradient_scale, norm_.usual_gradient};
    for (const auto& [entry, offset, size, addend] : pieces_) {
        const Rule& rule = entries()[entry].rule;
        WeightState<at::Tensor> state;
        for (size_t slot = 0; slot < kStateSlots; ++slot) {
            state[slot] = (rule.reads() & set_of(slot)) != 0 ? part(slot, offset, size) : at::Tensor();
        }
        const WeightState<at::Tensor> kept = state;
        const at::Tensor gradient = part(Slot::gradient, offset, size);
        addend ? take_step(rule, norm, state, gradient, part(Slot::weights, *addend, size))
               : take_step(rule, norm, state, gradient, 0.0F);
        for (size_t slot = 0; slot < kStateSlots; ++slot) {
            if ((rule.writes() & set_of(slot)) != 0) {
                keep_unless_skipped(kept[slot], state[slot]);
            }
        }
    }
}

}  // namespace plyline::train
