// One parameter's weights, optimiser state and gradient, in the tiled layout.
#pragma once

#include <array>

#include "core/page_buffer.h"
#include "nnue/learner/nnue_learner.h"
#include "nnue/tuned/kernels.h"

namespace plyline::nnue::tuned {

struct TiledTensor {
    Parameter parameter;
    size_t size = 0;
    // One batch's gradient, as a part for each share that adds to it. 0 if it goes straight to
    // State::gradient.
    size_t part_count = 0;
    PageBuffer<float> parts;
    std::array<PageBuffer<float>, kStoredStates + 1> states;

    // Null for a state that the optimiser does not keep.
    float* array(State state, size_t offset = 0) {
        float* values = states[static_cast<size_t>(state)].data();
        return values ? values + offset : nullptr;
    }
    float* gradient_part(size_t share) { return parts.data() + (part_count > 1 ? share * size : 0); }

    Optimised optimised(size_t offset = 0) {
        return {.weights = array(State::weights, offset),
                .first_moment = array(State::first_moment, offset),
                .second_moment = array(State::second_moment, offset),
                .slow_weights = array(State::slow_weights, offset),
                .other_moment = array(State::other_moment, offset),
                .limit = parameter.limit};
    }
};

}  // namespace plyline::nnue::tuned
