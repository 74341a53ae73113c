// The psqt columns, forward and backward, for one share of a batch. A view uses only its own stack's column.
#pragma once

#include <array>
#include <span>

#include "nnue/tuned/batch_plan.h"
#include "nnue/tuned/relation_plan.h"

namespace plyline::nnue::tuned {

struct PsqtJob {
    const Shape* shape = nullptr;
    const BatchPlan* plan = nullptr;
    std::span<const Segment> segments;
    std::span<const std::array<uint16_t, 2>> factors_of_row;  // Empty without factors.
    float weight_scale = 0;                                   // As in LearnerSettings.
};

// Writes each slot's sum, or adds it to that of its relations if the net has any. `scratch` holds one bucket.
void forward_psqt(const PsqtJob& job, const float* weights, const float* factors, float* scratch,
                  float* sums);

// Writes the gradient of the buckets that start in the share, and its part of the factors'.
void backward_psqt(const PsqtJob& job, const float* sum_gradients, float* weight_gradient,
                   float* factor_gradient);

// Writes the sums of some slots' relations.
void forward_relation_psqt(const RelationPlan& plan, Range slots, size_t stacks, const float* weights,
                           float weight_scale, float* sums);

// Writes the gradient of one band's rows.
void backward_relation_psqt(const RelationPlan& plan, size_t band, size_t stacks, const float* sum_gradients,
                            float* weight_gradient);

}  // namespace plyline::nnue::tuned
