#include "nnue/torch/back_ends.h"

#include "core/error.h"
#include "core/text.h"
#include "nnue/torch/reference_learner.h"
#include "nnue/tuned/tuned_learner.h"

namespace plyline::nnue {

std::unique_ptr<train::Learner> make_nnue_learner(const train::LearnerRequest& request,
                                                  const Options& options) {
    LearnerSettings settings = parse_learner_settings(request, options);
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
