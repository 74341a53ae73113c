// One step: a learner's gradient of some batches, what other ranks add to it, and the update.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "train/learner.h"

namespace plyline::train {

struct LearnResult {
    double loss = 0;                     // Their share of the step's mean loss.
    std::optional<std::string> refusal;  // Of a batch that the encoding does not allow.

    bool is_sound() const { return !refusal && std::isfinite(loss); }
};

// Makes a rank's result, and if that is sound its gradient, those of all the ranks.
using RankSum = std::function<LearnResult(const LearnResult& own)>;

// Stops at a batch that is not sound, and then moves no weight.
LearnResult learn_step(Learner& learner, std::span<const stream::Batch> batches, Step step,
                       const std::function<void()>& after_each = {}, const RankSum& add_ranks = {});

// A step of one batch. Returns its loss, and throws Error for a refusal.
double train_on(Learner& learner, const stream::Batch& batch, const Step& step);

std::string describe_refusal(const stream::Batch& batch, const std::exception& error);

}  // namespace plyline::train
