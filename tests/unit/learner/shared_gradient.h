// A learner's gradient as the ranks of a data-parallel run see it.
#pragma once

#include <span>
#include <vector>

#include "train/learner.h"

namespace plyline::nnue {

// On a simulated GPU, the device must finish before they are touched.
inline std::vector<std::span<float>> shared_gradient(train::Learner& learner) {
    const train::SharedMemory memory = learner.gradient_memory().value();
    std::vector<std::span<float>> runs;
    for (const train::SharedMemory::Part& part : memory.gradient) {
        part.finish();
        for (size_t index = 0; index < part.values.runs; ++index) {
            runs.push_back(part.values.run(index));
        }
    }
    return runs;
}

}  // namespace plyline::nnue
