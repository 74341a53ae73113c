#include "leela/torch/reference_learner.h"

#include "leela/torch/losses.h"
#include "train/torch/torch_learner.h"

namespace plyline::leela {
namespace {

// learner_figures() has the first so many of losses_of(), and then the accuracies.
constexpr size_t kCommonLosses = 3;

std::vector<train::Figure> figures_of(const LearnerSettings& settings) {
    std::vector<train::Figure> figures = learner_figures();
    const std::vector<WeightedLoss> losses = losses_of(settings.shape, settings.objective);
    for (const WeightedLoss& loss : std::span(losses).subspan(kCommonLosses)) {
        figures.push_back({.name = loss.name});
    }
    return figures;
}

class ReferenceLearner final : public train::TorchLearner {
public:
    ReferenceLearner(const train::LearnerRequest& request, const LearnerSettings& settings)
        : TorchLearner(request, stored_parameters(settings.shape), figures_of(settings), settings.precision),
          settings_(settings),
          layers_(layers_of(settings.shape)),
          model_(
              settings.shape, [this](const std::string& name) -> const at::Tensor& { return leaf(name); },
              uploader()) {
        if (settings.recomputes) {
            model_.recompute_activations(precision());
        }
    }

private:
    Losses losses(const stream::Batch& batch, const train::Step* step) override {
        const Measured measured = measure(model_, settings_, checked_batch(batch, settings_.shape),
                                          uploader(), step ? Model::Pass::training : Model::Pass::inference);
        Losses all;
        for (const WeightedLoss& loss : measured.losses) {
            all.total =
                all.total.defined() ? all.total.add(loss.mean, loss.weight) : loss.mean.mul(loss.weight);
            all.figures.push_back(loss.mean);
        }
        all.figures.insert(all.figures.begin() + kCommonLosses,
                           {measured.policy_accuracy, measured.value_accuracy});
        return all;
    }

    void constrain() override {
        for (const Layer* layer : layers_.all()) {
            if (layer->norm_limit > 0) {
                const at::Tensor& kernel = leaf(layer->tensor(Role::kernel).name);
                kernel.div_(kernel.norm().div_(layer->norm_limit).clamp_min_(1));
            }
        }
    }

    LearnerSettings settings_;
    Layers layers_;
    Model model_;
};

}  // namespace

std::unique_ptr<train::Learner> make_reference_learner(const train::LearnerRequest& request,
                                                       const LearnerSettings& settings) {
    return std::make_unique<ReferenceLearner>(request, settings);
}

}  // namespace plyline::leela
