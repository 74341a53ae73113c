#include "nnue/gpu/gpu_learner.h"

#include <utility>

#include <fmt/format.h>

#include "nnue/gpu/passes.h"

namespace plyline::nnue {
namespace on_gpu {
namespace {

class GpuLearner final : public train::StoredLearner {
public:
    GpuLearner(LearnerSettings settings, std::shared_ptr<gpu::Device> device, Launcher launch)
        : settings_(std::move(settings)),
          device_(std::move(device)),
          launch_(std::move(launch)),
          net_(settings_, *device_, launch_),
          passes_(settings_, net_, *device_, launch_),
          loss_(gpu::Buffer<double>::zeros(*device_, 1)),
          late_loss_(gpu::Buffer<double>::zeros(*device_, 1)) {}

    std::string description() const override {
        return fmt::format("tuned back end, {}, {} sums", device_->name(),
                           net_.has_integer_table() ? "int16" : "float32");
    }

    double gradient(const stream::Batch& batch, const train::Step& step) override {
        if (defers_reports_) {
            passes_.run(batch, &step, late_loss_.data());
            ++late_batches_;
            return 0;
        }
        passes_.run(batch, &step, loss_.data());
        return take(loss_) * static_cast<double>(step.parts);
    }

    double validate(const stream::Batch& batch) override {
        passes_.run(batch, nullptr, loss_.data());
        return take(loss_);
    }

    bool defer_reports() override {
        defers_reports_ = true;
        return true;
    }

    train::LateReport collect_report() override {
        return {.batches = std::exchange(late_batches_, 0), .loss_sum = take(late_loss_)};
    }

private:
    DeviceNet& store() const override { return net_; }

    // Leaves 0 in its place.
    double take(const gpu::Buffer<double>& sum) const {
        double value = 0;
        device_->read<double>(sum.data(), {&value, 1});
        sum.clear();
        return value;
    }

    LearnerSettings settings_;
    std::shared_ptr<gpu::Device> device_;
    Launcher launch_;
    mutable DeviceNet net_;
    Passes passes_;
    gpu::Buffer<double> loss_;
    gpu::Buffer<double> late_loss_;
    bool defers_reports_ = false;
    uint64_t late_batches_ = 0;
};

}  // namespace
}  // namespace on_gpu

std::unique_ptr<train::Learner> make_gpu_learner(LearnerSettings settings,
                                                 std::shared_ptr<gpu::Device> device,
                                                 on_gpu::Launcher launch) {
    return std::make_unique<on_gpu::GpuLearner>(std::move(settings), std::move(device), std::move(launch));
}

}  // namespace plyline::nnue
