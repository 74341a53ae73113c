// One sample's losses and their gradients. Each gradient is multiplied by `weight`.
#pragma once

#include <span>

#include "leela/objective.h"

namespace plyline::leela {

struct SampleLoss {
    double loss = 0;
    bool is_right = false;  // The net's first choice has the highest target.
};

// `logits` and `gradient` are boards of `channels` channels. The gradient of an illegal move is left alone.
SampleLoss policy_loss(const BatchView& batch, size_t sample, const float* logits, size_t channels,
                       double weight, float* gradient);

// These two write the gradient over the outputs.
SampleLoss value_loss(const BatchView& batch, size_t sample, double q_ratio, double weight, float* logits);
double moves_left_loss(const BatchView& batch, size_t sample, double weight, float& output);

}  // namespace plyline::leela
