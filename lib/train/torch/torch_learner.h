// A learner made from a loss function that libtorch can differentiate.
#pragma once

#include <string>
#include <vector>

#include "train/learner.h"
#include "train/precision.h"
#include "train/torch/torch_store.h"
#include "train/torch/uploader.h"

namespace plyline::train {

class TorchLearner : public StoredLearner {
public:
    std::string description() const override;
    double gradient(const stream::Batch& batch, const Step& step) override;
    void apply(const Step& step) override;
    double validate(const stream::Batch& batch) override;
    std::span<const Figure> figures() const override;
    bool defer_reports() override;
    LateReport collect_report() override;

protected:
    // Each tensor is a float32 of no dimensions. The figures are those given to the constructor, in order:
    // first what the device has measured, and then what the host knows.
    struct Losses {
        at::Tensor total;
        std::vector<at::Tensor> figures;
        std::vector<double> host_figures;
    };

    // Learners that share a checkpoint each need their own `scale_name`, which starts with kLossScaleName.
    TorchLearner(const LearnerRequest& request, const std::vector<Parameter>& parameters,
                 std::vector<Figure> figures, Precision precision,
                 std::string_view scale_name = kLossScaleName);

    Precision precision() const { return precision_; }
    const Uploader& uploader() const { return uploader_; }
    const at::Tensor& leaf(const std::string& name) const { return store_.at(name); }

private:
    TorchStore& store() const override { return store_; }
    // The means over the batch. `step` is null for a validation, which changes nothing. Autocast is on
    // if the precision is mixed. Throws Error for a batch that the encoding does not allow. Neither this nor
    // constrain() may wait for the device: no item(), no shape that depends on values, no copy but
    // uploader()'s.
    virtual Losses losses(const stream::Batch& batch, const Step* step) = 0;

    // Called after each update, with gradients off, to change the weights in place.
    virtual void constrain() {}

    Losses forward(const stream::Batch& batch, const Step* step);
    double report(const Losses& measured);
    void defer(const Losses& measured, const Step& step);
    void set_figures(std::span<const double> measured, std::span<const double> known);

    at::Device device_;
    size_t threads_;
    Precision precision_;
    Uploader uploader_;
    mutable TorchStore store_;
    std::vector<Figure> figures_;
    bool has_figures_ = true;

    bool is_deferring_ = false;
    uint64_t late_batches_ = 0;
    at::Tensor late_sums_;  // Of the device's figures, and last of the loss.
    FigureSums late_figures_;
};

}  // namespace plyline::train
