// Chooses between the two back ends that train Leela nets.
#pragma once

#include <memory>

#include "train/learner.h"

namespace plyline::leela {

std::unique_ptr<train::Learner> make_leela_learner(const train::LearnerRequest& request,
                                                   const Options& options);

}  // namespace plyline::leela
