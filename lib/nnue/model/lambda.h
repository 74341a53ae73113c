// Lambda, the share of a target that comes from the score and not from the game's result, over a run.
#pragma once

#include <cstdint>
#include <optional>

#include "core/options.h"
#include "train/learner.h"

namespace plyline::nnue {

// The lambdas of one batch.
struct BatchLambda {
    double mean = 1;
    double deviation = 0;  // Between its positions.
    uint64_t key = 0;

    // From 0 to 1.
    float of(size_t position) const;
};

// nnue-pytorch's: a line from start to end, a bump of two half cosines on it, and normal jitter.
struct LambdaSchedule {
    double start = 1;
    double end = 1;
    std::optional<uint64_t> steps;  // Without it the line spans the run's total, and there is no bump.
    double cycle_warmup = 0.3;      // The share of `steps` in which the bump rises.
    double cycle_delta = 0;         // Its height.
    bool cycles_jitter = false;     // Whether the jitter follows the bump too.
    double sample_jitter = 0;
    double batch_jitter = 0;
    double batch_jitter_decay = 0;  // The correlation of one step's jitter with the next one's.
    uint64_t seed = 0;

    // A function of the step alone, so a checkpoint needs no state for it.
    BatchLambda at(const train::Step& step) const;
    BatchLambda at_or_for_validation(const train::Step* step) const {
        return step ? at(*step) : BatchLambda{.mean = end};
    }
};

std::vector<Flag> lambda_flags();
LambdaSchedule parse_lambda_schedule(const Options& options);

}  // namespace plyline::nnue
