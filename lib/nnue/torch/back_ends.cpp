#include "nnue/torch/back_ends.h"

#include "nnue/torch/reference_learner.h"
#include "nnue/tuned/tuned_learner.h"
#include "train/back_end.h"

namespace plyline::nnue {

std::unique_ptr<train::Learner> make_nnue_learner(const train::LearnerRequest& request,
                                                  const Options& options) {
    LearnerSettings settings = parse_learner_settings(request, options);
    return train::wants_tuned_back_end(options, request.device)
               ? make_tuned_learner(std::move(settings))
               : make_reference_learner(std::move(settings), request.device);
}

}  // namespace plyline::nnue
