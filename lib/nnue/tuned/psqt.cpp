#include "nnue/tuned/psqt.h"

#include <algorithm>
#include <cmath>

#include "nnue/learner/learner_settings.h"

namespace plyline::nnue::tuned {
namespace {

// Calls visit(offset in the bucket, offset in the factors) for each value of each row's factors.
template <typename Visit>
void for_each_factor_value(const PsqtJob& job, size_t bucket, const Visit& visit) {
    const size_t bucket_rows = job.shape->features->bucket_rows;
    const size_t stacks = job.shape->stacks;
    for (size_t row = 0; row < bucket_rows && !job.factors_of_row.empty(); ++row) {
        for (const size_t factor : job.factors_of_row[bucket * bucket_rows + row]) {
            for (size_t stack = 0; factor != kNoFactor && stack < stacks; ++stack) {
                visit(row * stacks + stack, factor * stacks + stack);
            }
        }
    }
}

void add_chunk_gradient(const PsqtJob& job, const Chunk& chunk, const float* sum_gradients, float* table) {
    const size_t stacks = job.shape->stacks;
    for (const Block& block : job.plan->blocks_of(chunk)) {
        float* column = table + block.group / kPerspectives;
        for (size_t slot = block.slots.begin; slot < block.slots.end; ++slot) {
            const float gradient = sum_gradients[slot];
            for (const size_t row : job.plan->rows_of(slot)) {
                column[row * stacks] += gradient;
            }
        }
    }
}

}  // namespace

void forward_psqt(const PsqtJob& job, const float* weights, const float* factors, float* scratch,
                  float* sums) {
    const size_t stacks = job.shape->stacks;
    const size_t bucket_size = job.shape->features->bucket_rows * stacks;
    const bool has_relations = job.shape->features->has_relations();
    for (const Segment& segment : job.segments) {
        std::copy_n(weights + segment.bucket * bucket_size, bucket_size, scratch);
        for_each_factor_value(job, segment.bucket,
                              [&](size_t own, size_t factor) { scratch[own] += factors[factor]; });
        round_to_scale({scratch, bucket_size}, job.weight_scale);
        for (const Block& block : job.plan->blocks_of(segment)) {
            const float* column = scratch + block.group / kPerspectives;
            for (size_t slot = block.slots.begin; slot < block.slots.end; ++slot) {
                float sum = has_relations ? sums[slot] : 0;
                for (const size_t row : job.plan->rows_of(slot)) {
                    sum += column[row * stacks];
                }
                sums[slot] = sum;
            }
        }
    }
}

void backward_psqt(const PsqtJob& job, const float* sum_gradients, float* weight_gradient,
                   float* factor_gradient) {
    const size_t stacks = job.shape->stacks;
    const size_t bucket_size = job.shape->features->bucket_rows * stacks;
    if (!job.factors_of_row.empty()) {
        std::fill_n(factor_gradient, job.shape->features->factor_rows * stacks, 0.0F);
    }
    for (const Segment& segment : job.segments) {
        const std::span<const Chunk> chunks = job.plan->chunks_led_by(segment);
        if (chunks.empty()) {
            continue;
        }
        float* table = weight_gradient + segment.bucket * bucket_size;
        std::fill_n(table, bucket_size, 0.0F);
        for (const Chunk& chunk : chunks) {
            add_chunk_gradient(job, chunk, sum_gradients, table);
        }
        for_each_factor_value(job, segment.bucket,
                              [&](size_t own, size_t factor) { factor_gradient[factor] += table[own]; });
    }
}

void forward_relation_psqt(const RelationPlan& plan, Range slots, size_t stacks, const float* weights,
                           float weight_scale, float* sums) {
    for (size_t slot = slots.begin; slot < slots.end; ++slot) {
        const float* column = weights + plan.stack_in(slot);
        float sum = 0;
        for (const size_t row : plan.rows_of(slot)) {
            const float weight = column[row * stacks];
            sum += weight_scale > 0 ? std::nearbyint(weight * weight_scale) : weight;
        }
        sums[slot] = weight_scale > 0 ? sum / weight_scale : sum;
    }
}

void backward_relation_psqt(const RelationPlan& plan, size_t band, size_t stacks, const float* sum_gradients,
                            float* weight_gradient) {
    const Range rows = plan.rows_in(band);
    std::fill_n(weight_gradient + rows.begin * stacks, rows.size() * stacks, 0.0F);
    for (const size_t row : plan.used_rows(band)) {
        for (const size_t slot : plan.users_of(row)) {
            weight_gradient[row * stacks + plan.stack_in(slot)] += sum_gradients[slot];
        }
    }
}

}  // namespace plyline::nnue::tuned
