// The losses of a Leela net's heads on a batch, on libtorch.
#pragma once

#include "leela/objective.h"
#include "leela/torch/model.h"

namespace plyline::leela {

struct WeightedLoss {
    std::string name;
    double weight = 0;
    at::Tensor mean;  // Over the batch.
};

// The policy's, the value's and that of the moves left; then those of other heads, in the shape's order, if
// they have a weight. Throws UsageError for a head that cannot be trained.
std::vector<WeightedLoss> losses_of(const Shape& shape, const Objective& objective);

struct Measured {
    std::vector<WeightedLoss> losses;  // As above.
    at::Tensor policy_accuracy;
    at::Tensor value_accuracy;
};

Measured measure(const Model& model, const LearnerSettings& settings, const BatchView& batch,
                 const train::Uploader& uploader, Model::Pass pass);

}  // namespace plyline::leela
