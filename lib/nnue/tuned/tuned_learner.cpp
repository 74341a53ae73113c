#include "nnue/tuned/tuned_learner.h"

#include <cmath>

#include <fmt/format.h>

#include "core/instruction_set.h"
#include "core/numbers.h"
#include "nnue/tuned/passes.h"

namespace plyline::nnue {
namespace tuned {
namespace {

class TunedLearner final : public train::StoredLearner {
public:
    explicit TunedLearner(LearnerSettings settings)
        : settings_(std::move(settings)),
          kernels_(best_kernels()),
          team_(settings_.shape, settings_.threads),
          net_(settings_, team_, kernels_),
          passes_(settings_, net_, team_, kernels_) {}

    std::string description() const override {
        return fmt::format("tuned back end, {}, {} sums, {}", instruction_set_name(kernels_.target),
                           settings_.weight_scale(Role::transformer_weight) > 0 ? "int16" : "float32",
                           format_count(team_.threads(), "thread"));
    }

    double gradient(const stream::Batch& batch, const train::Step& step) override {
        const double loss = passes_.forward(batch, &step);
        if (std::isfinite(loss)) {
            passes_.backward(step);
        }
        return loss;
    }

    double validate(const stream::Batch& batch) override { return passes_.forward(batch, nullptr); }

private:
    TiledNet& store() const override { return net_; }

    LearnerSettings settings_;
    Kernels kernels_;
    Team team_;
    mutable TiledNet net_;
    Passes passes_;
};

}  // namespace
}  // namespace tuned

std::unique_ptr<train::Learner> make_tuned_learner(LearnerSettings settings) {
    return std::make_unique<tuned::TunedLearner>(std::move(settings));
}

}  // namespace plyline::nnue
