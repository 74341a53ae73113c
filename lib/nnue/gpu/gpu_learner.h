// The tuned back end on a GPU: our own kernels for every shape, and no libtorch.
#pragma once

#include <memory>

#include "gpu/device.h"
#include "nnue/gpu/kernel.h"
#include "nnue/learner/learner_settings.h"

namespace plyline::nnue {

std::unique_ptr<train::Learner> make_gpu_learner(LearnerSettings settings,
                                                 std::shared_ptr<gpu::Device> device,
                                                 on_gpu::Launcher launch);

}  // namespace plyline::nnue
