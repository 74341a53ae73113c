// Made-up weights for the learners' tests, and batches: any rows of one bucket, with any labels.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "nnue/description/shape.h"
#include "nnue/sparse_batch.h"
#include "train/learner.h"

namespace plyline::nnue {

class RandomBatch {
public:
    // One bucket is so popular that it takes several chunks, and some stay empty.
    RandomBatch(const Shape& shape, size_t samples, uint64_t seed);

    stream::Batch view() const { return {.samples = samples_, .payload = payload_}; }
    WritableSparseBatch tensors() { return {payload_, samples_, *features_}; }

private:
    std::shared_ptr<const FeatureSet> features_;
    size_t samples_;
    std::vector<std::byte> payload_;
};

using Tensors = std::map<std::string, std::vector<float>>;

// Weights like a trained net's, so that activations fall below, inside and above their range, no two stacks
// are alike, and the factors matter. Some dense weights start on their limit.
Tensors lively_weights(const Shape& shape);

std::vector<float> tensor_of(const train::Learner& learner, const train::TensorInfo& tensor);

}  // namespace plyline::nnue
