// The NNUE family's learner: the back end that --backend and --device choose.
#pragma once

#include "train/learner.h"

namespace plyline::nnue {

std::unique_ptr<train::Learner> make_nnue_learner(const train::LearnerRequest& request,
                                                  const Options& options);

}  // namespace plyline::nnue
