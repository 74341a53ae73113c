#include "train/torch/parameter_store.h"

#include <algorithm>

#include <ATen/core/grad_mode.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include "core/bytes.h"
#include "core/error.h"
#include "train/dense_update.h"

namespace plyline::train {
namespace {

// Each tensor starts on a cache line.
constexpr size_t kAlignedFloats = 16;

std::span<float> memory_of(const at::Tensor& flat) {
    return flat.defined() ? std::span(flat.data_ptr<float>(), static_cast<size_t>(flat.numel()))
                          : std::span<float>();
}

at::Tensor over(std::span<const float> values, const at::Tensor& like, const std::string& name) {
    if (values.size() != static_cast<size_t>(like.numel())) {
        throw Error("the tensor {} has {} values, not {}", name, like.numel(), values.size());
    }
    return at::from_blob(const_cast<float*>(values.data()), like.sizes(), at::kFloat);
}

}  // namespace

ParameterStore::ParameterStore(std::vector<StoredTensor> tensors, const OptimiserSettings& optimiser,
                               at::Device device)
    : stored_(std::move(tensors)), optimiser_(optimiser) {
    require_dense_update(optimiser);
    int64_t trained = 0;
    int64_t others = 0;
    for (const StoredTensor& tensor : stored_) {
        int64_t& end = tensor.is_trained ? trained : others;
        offsets_.push_back(end);
        end += static_cast<int64_t>(round_up(tensor.info.size(), kAlignedFloats));
    }
    const auto zeros = [&](int64_t size) { return at::zeros({size}, device); };
    weights_ = zeros(trained);
    statistics_ = zeros(others);
    gradient_ = zeros(trained);
    first_moment_ = zeros(trained);
    second_moment_ = optimiser.has_second_moment() ? zeros(trained) : at::Tensor();
    slow_weights_ = optimiser.has_slow_weights() ? zeros(trained) : at::Tensor();
    for (size_t index = 0; index < stored_.size(); ++index) {
        const bool is_trained = stored_[index].is_trained;
        // With a version of its own, so that changing one in place does not spoil another's graph.
        const at::Tensor& leaf =
            leaves_.emplace_back(view_of(is_trained ? weights_ : statistics_, index).variable_data());
        if (is_trained) {
            leaf.set_requires_grad(true);
            leaf.mutable_grad() = view_of(gradient_, index);
        }
    }
}

bool ParameterStore::contains(const std::string& name) const {
    return std::ranges::any_of(stored_, [&](const StoredTensor& tensor) { return tensor.info.name == name; });
}

void ParameterStore::clear_gradient() {
    gradient_.zero_();
}

void ParameterStore::apply(const Step& step) {
    if (!weights_.is_cpu()) {
        apply_on_device(step);
        return;
    }
    const double norm = optimiser_.clip_norm > 0 ? gradient_.norm(2, at::kDouble).item<double>() : 0;
    update_dense(update_rule(optimiser_, step.optimiser_step, step.learning_rate),
                 static_cast<float>(clipping_factor(optimiser_, norm)),
                 {memory_of(weights_), memory_of(gradient_), memory_of(first_moment_),
                  memory_of(second_moment_), memory_of(slow_weights_)});
}

void ParameterStore::apply_on_device(const Step& step) {
    const UpdateRule rule = update_rule(optimiser_, step.optimiser_step, step.learning_rate);
    at::Tensor slope = gradient_;
    if (optimiser_.clip_norm > 0) {
        slope = slope.div(slope.norm().div_(optimiser_.clip_norm).clamp_min_(1));
    }
    if (rule.penalty != 0) {
        slope = slope.add(weights_, rule.penalty);
    }
    if (rule.form == UpdateForm::nesterov) {
        first_moment_.mul_(rule.beta1).add_(slope);
        weights_.sub_(slope.add(first_moment_, rule.beta1), rule.rate);
        return;
    }
    second_moment_.mul_(rule.beta2).addcmul_(slope, slope, 1 - rule.beta2);
    const at::Tensor root = second_moment_.sqrt().add_(rule.epsilon);
    if (rule.form == UpdateForm::rmsprop) {
        weights_.sub_(first_moment_.mul_(rule.beta1).addcdiv_(slope, root), rule.rate);
        return;
    }
    first_moment_.lerp_(slope, 1 - rule.beta1);
    weights_.mul_(rule.decay).sub_(rule.is_adaptive ? first_moment_.div(root) : first_moment_, rule.rate);
    if (rule.looks_ahead) {
        slow_weights_.copy_(weights_.lerp_(slow_weights_, 0.5));
    }
}

std::vector<TensorInfo> ParameterStore::tensors() const {
    std::vector<TensorInfo> tensors;
    std::ranges::transform(stored_, std::back_inserter(tensors), &StoredTensor::info);
    for (const Kept& kept : optimiser_state()) {
        for (const StoredTensor& tensor : stored_) {
            if (tensor.is_trained) {
                tensors.push_back({kept.prefix + tensor.info.name, tensor.info.shape});
            }
        }
    }
    return tensors;
}

void ParameterStore::read_tensor(const std::string& name, std::span<float> values) const {
    const at::Tensor tensor = find(name);
    over(values, tensor, name).copy_(tensor);
}

void ParameterStore::write_tensor(const std::string& name, std::span<const float> values) {
    const at::Tensor tensor = find(name);
    tensor.copy_(over(values, tensor, name));
}

void ParameterStore::read_gradient(const std::string& name, std::span<float> values) const {
    const at::Tensor& gradient = at(name).grad();
    if (!gradient.defined()) {
        throw Error("the tensor {} is not trained", name);
    }
    over(values, gradient, name).copy_(gradient);
}

void ParameterStore::restart_optimiser() {
    for (const Kept& kept : optimiser_state()) {
        kept.flat.zero_();
    }
    if (slow_weights_.defined()) {
        slow_weights_.copy_(weights_);
    }
}

SharedMemory ParameterStore::shared_memory() const {
    return {.gradient = {memory_of(gradient_)}, .statistics = {memory_of(statistics_)}};
}

size_t ParameterStore::index_of(const std::string& name) const {
    const auto found =
        std::ranges::find_if(stored_, [&](const StoredTensor& tensor) { return tensor.info.name == name; });
    if (found == stored_.end()) {
        throw Error("the net has no tensor {}", name);
    }
    return found - stored_.begin();
}

std::vector<ParameterStore::Kept> ParameterStore::optimiser_state() const {
    std::vector<Kept> kept = {{"optimizer.first_moment.", first_moment_},
                              {"optimizer.second_moment.", second_moment_},
                              {"optimizer.slow.", slow_weights_}};
    std::erase_if(kept, [](const Kept& state) { return !state.flat.defined(); });
    return kept;
}

at::Tensor ParameterStore::view_of(const at::Tensor& flat, size_t index) const {
    const TensorInfo& info = stored_[index].info;
    const std::vector<int64_t> extents(info.shape.begin(), info.shape.end());
    const at::Tensor part = flat.narrow(0, offsets_[index], static_cast<int64_t>(info.size()));
    if (extents.size() == 4) {
        return part.view({extents[0], extents[2], extents[3], extents[1]}).permute({0, 3, 1, 2});
    }
    return part.view(extents);
}

at::Tensor ParameterStore::find(const std::string& name) const {
    for (const Kept& kept : optimiser_state()) {
        if (name.starts_with(kept.prefix)) {
            return view_of(kept.flat, index_of(name.substr(kept.prefix.size())));
        }
    }
    return at(name).detach();
}

}  // namespace plyline::train
