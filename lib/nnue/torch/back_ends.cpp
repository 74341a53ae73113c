#include "nnue/torch/back_ends.h"

#include "core/error.h"
#include "core/text.h"
#include "nnue/torch/reference_learner.h"
#include "nnue/tuned/tuned_learner.h"

namespace plyline::nnue {

std::unique_ptr<train::Learner> make_nnue_learner(const train::LearnerRequest& request,
                                                  const Options& options) {
    LearnerSettings settings = {parse_shape(request.net), parse_loss_settings(options), request.optimiser,
                                request.threads};
    if (const train::UpdateRule rule = train::update_rule(request.optimiser, 1, 1);
        rule.form != train::UpdateForm::moments || rule.penalty != 0) {
        throw UsageError(
            "--optimizer: an NNUE does not train with sgd, rmsprop, or adam with a weight decay");
    }
    const std::string& device = request.device;
    const std::string back_end =
        options.choice("backend", {"tuned", "reference"}).value_or(device == "cpu" ? "tuned" : "reference");
    if (back_end == "reference") {
        return make_reference_learner(std::move(settings), device);
    }
    if (device != "cpu") {
        throw UsageError("the tuned back end runs on the CPU, not on {}; use --backend reference",
                         quote(device));
    }
    return make_tuned_learner(std::move(settings));
}

}  // namespace plyline::nnue
