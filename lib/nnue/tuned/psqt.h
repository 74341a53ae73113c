// The psqt columns, forward and backward, for one share of a batch. A view uses only its own stack's column.
#pragma once

#include <array>
#include <span>

#include "nnue/tuned/batch_plan.h"

namespace plyline::nnue::tuned {

struct PsqtJob {
    const Shape* shape = nullptr;
    const BatchPlan* plan = nullptr;
    std::span<const Segment> segments;
    std::span<const std::array<uint16_t, 2>> factors_of_row;  // Empty without factors.
};

// Writes each slot's sum. `scratch` holds one bucket.
void forward_psqt(const PsqtJob& job, const float* weights, const float* factors, float* scratch,
                  float* sums);

// Writes the gradient of the share's own buckets, and its part of the factors'.
void backward_psqt(const PsqtJob& job, const float* sum_gradients, float* weight_gradient,
                   float* factor_gradient);

}  // namespace plyline::nnue::tuned
