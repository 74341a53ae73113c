#include "leela/torch/back_ends.h"

#include "leela/torch/reference_learner.h"
#include "leela/tuned/tuned_learner.h"
#include "train/back_end.h"

namespace plyline::leela {

std::unique_ptr<train::Learner> make_leela_learner(const train::LearnerRequest& request,
                                                   const Options& options) {
    const LearnerSettings settings = parse_learner_settings(request.net, options);
    return train::wants_tuned_back_end(options, request.device) ? make_tuned_learner(request, settings)
                                                                : make_reference_learner(request, settings);
}

}  // namespace plyline::leela
