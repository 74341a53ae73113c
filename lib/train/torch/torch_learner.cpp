#include "train/torch/torch_learner.h"

#include <utility>

#include <ATen/core/grad_mode.h>
#include <ATen/ops/stack.h>
#include <fmt/format.h>

#include "core/numbers.h"
#include "train/torch/autocast.h"
#include "train/torch/device.h"
#include "train/torch/threads.h"

namespace plyline::train {
namespace {

at::Device used_device(const std::string& name) {
    use_device(name);
    return {name};
}

at::Tensor stacked(std::vector<at::Tensor> figures, const at::Tensor& loss) {
    figures.push_back(loss);
    return at::stack(figures).detach().to(at::kDouble);
}

std::vector<double> fetched(const at::Tensor& values) {
    const at::Tensor host = values.cpu();
    return {host.data_ptr<double>(), host.data_ptr<double>() + host.numel()};
}

}  // namespace

TorchLearner::TorchLearner(const LearnerRequest& request, const std::vector<Parameter>& parameters,
                           std::vector<Figure> figures, Precision precision, std::string_view scale_name)
    : device_(used_device(request.device)),
      threads_(request.threads),
      precision_(resolve_precision(precision, request.device)),
      uploader_(device_),
      store_(parameters, request.optimiser, device_,
             precision_ == Precision::float16 ? std::optional<std::string>(scale_name) : std::nullopt),
      figures_(std::move(figures)) {
    keep_freed_memory();
    use_threads(threads_);
}

std::string TorchLearner::description() const {
    return fmt::format("reference back end, {}, {}, {}", device_.str(), name_of(precision_),
                       format_count(threads_, "thread"));
}

double TorchLearner::gradient(const stream::Batch& batch, const Step& step) {
    const Losses measured = forward(batch, &step);
    store_.add_gradient(measured.total, step);
    if (!is_deferring_) {
        return report(measured);
    }
    defer(measured, step);
    return 0;
}

void TorchLearner::apply(const Step& step) {
    const at::NoGradGuard no_gradient;
    StoredLearner::apply(step);
    constrain();
}

double TorchLearner::validate(const stream::Batch& batch) {
    const at::NoGradGuard no_gradient;
    return store_.with_published_weights([&] { return report(forward(batch, nullptr)); });
}

std::span<const Figure> TorchLearner::figures() const {
    return std::span(figures_).first(has_figures_ ? figures_.size() : 0);
}

bool TorchLearner::defer_reports() {
    is_deferring_ = !device_.is_cpu();
    return is_deferring_;
}

LateReport TorchLearner::collect_report() {
    if (late_batches_ == 0) {
        return {};
    }
    std::vector<double> sums = fetched(std::exchange(late_sums_, {}));
    LateReport late = {.batches = std::exchange(late_batches_, 0), .loss_sum = sums.back()};
    for (size_t index = 0; index + 1 < sums.size(); ++index) {
        Figure mean = figures_.at(index);
        mean.value = sums[index] / static_cast<double>(late.batches);
        late_figures_.add({&mean, 1});
    }
    late.figures = late_figures_.results();
    late_figures_.clear();
    return late;
}

TorchLearner::Losses TorchLearner::forward(const stream::Batch& batch, const Step* step) {
    const Autocast autocast(device_, precision_);
    return losses(batch, step);
}

double TorchLearner::report(const Losses& measured) {
    const std::vector<double> values = fetched(stacked(measured.figures, measured.total));
    set_figures(std::span(values).first(measured.figures.size()), measured.host_figures);
    has_figures_ = true;
    return values.back();
}

void TorchLearner::defer(const Losses& measured, const Step& step) {
    const at::Tensor values = stacked(measured.figures, measured.total.div(static_cast<double>(step.parts)));
    late_sums_ = late_batches_++ == 0 ? values : late_sums_.add(values);
    set_figures(std::vector<double>(measured.figures.size(), NAN), measured.host_figures);
    late_figures_.add(figures_);
    has_figures_ = false;
}

void TorchLearner::set_figures(std::span<const double> measured, std::span<const double> known) {
    for (size_t index = 0; index < figures_.size(); ++index) {
        figures_[index].value = index < measured.size() ? measured[index] : known[index - measured.size()];
    }
}

}  // namespace plyline::train
