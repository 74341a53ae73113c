// Optimisers' steps over arrays in the host's memory, in the widest SIMD that the CPU has.
#pragma once

#include <span>

#include "train/optim/rule.h"

namespace plyline::train {

// By slot: the same place in each. Those that a rule does not read may be null.
using SlotArrays = std::array<float*, kStateSlots>;

// On the host, the effects of the gradient's norm are known with the rule.
struct HostRule : Rule {
    NormEffects<float> norm = {1, 1};
};

// `addends` may be null.
void update_floats(const HostRule& rule, const SlotArrays& arrays, std::span<const float> gradient,
                   const float* addends);
double sum_of_squares(std::span<const float> values);

}  // namespace plyline::train
