#include "train/torch/torch_learner.h"

#include <malloc.h>

#include <climits>

#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/stack.h>
#include <fmt/format.h>

// As ATen/autocast_mode.h has them. That header brings in every operator, which triples the compile time.
namespace at::autocast {
bool is_autocast_enabled(at::DeviceType device_type);
void set_autocast_enabled(at::DeviceType device_type, bool enabled);
void set_autocast_dtype(at::DeviceType device_type, at::ScalarType dtype);
void clear_cache();
}  // namespace at::autocast

namespace plyline::train {
namespace {

// Every step allocates the same large tensors. Returned to the system, they would be faulted in anew.
void keep_freed_memory() {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

}  // namespace

Autocast::Autocast(at::Device device, bool is_on)
    : type_(device.type()), was_on_(at::autocast::is_autocast_enabled(type_)) {
    at::autocast::set_autocast_dtype(type_, at::kBFloat16);
    at::autocast::set_autocast_enabled(type_, is_on);
}

Autocast::~Autocast() {
    at::autocast::set_autocast_enabled(type_, was_on_);
    // Or else the next pass would use these casts of the weights.
    at::autocast::clear_cache();
}

at::Tensor to_device(const void* values, at::IntArrayRef extents, at::ScalarType type, at::Device device) {
    const at::Tensor host = at::from_blob(const_cast<void*>(values), extents, type);
    return device.is_cpu() ? host.clone() : host.pin_memory().to(device, type, /*non_blocking=*/true);
}

TorchLearner::TorchLearner(const LearnerRequest& request, std::vector<StoredTensor> tensors,
                           std::vector<Figure> figures, bool is_mixed_precision)
    : device_(request.device),
      threads_(request.threads),
      is_mixed_precision_(is_mixed_precision),
      store_(std::move(tensors), request.optimiser, device_),
      figures_(std::move(figures)) {
    keep_freed_memory();
    at::set_num_threads(static_cast<int>(threads_));
}

std::string TorchLearner::description() const {
    return fmt::format("reference back end, {}, {}, {} thread{}", device_.str(),
                       is_mixed_precision_ ? "bfloat16" : "float32", threads_, threads_ == 1 ? "" : "s");
}

double TorchLearner::gradient(const stream::Batch& batch, const Step& step) {
    const Losses measured = forward(batch, &step);
    if (step.part == 0) {
        store_.clear_gradient();
    }
    measured.total.div(static_cast<double>(step.parts)).backward();
    return report(measured);
}

void TorchLearner::apply(const Step& step) {
    const at::NoGradGuard no_gradient;
    store_.apply(step);
    constrain();
}

double TorchLearner::validate(const stream::Batch& batch) {
    const at::NoGradGuard no_gradient;
    return report(forward(batch, nullptr));
}

void TorchLearner::read_tensor(const std::string& name, std::span<float> values) const {
    store_.read_tensor(name, values);
}

void TorchLearner::write_tensor(const std::string& name, std::span<const float> values) {
    store_.write_tensor(name, values);
}

void TorchLearner::read_gradient(const std::string& name, std::span<float> values) const {
    store_.read_gradient(name, values);
}

TorchLearner::Losses TorchLearner::forward(const stream::Batch& batch, const Step* step) {
    const Autocast autocast(device_, is_mixed_precision_);
    return losses(batch, step);
}

double TorchLearner::report(const Losses& measured) {
    const at::NoGradGuard no_gradient;
    std::vector<at::Tensor> all = measured.figures;
    all.push_back(measured.total);
    const at::Tensor host = at::stack(all).cpu();
    const std::span<const float> values(host.data_ptr<float>(), all.size());
    for (size_t index = 0; index < measured.figures.size(); ++index) {
        figures_.at(index).value = values[index];
    }
    return values.back();
}

}  // namespace plyline::train
