#include "learner/random_batch.h"

#include <algorithm>

#include "core/random.h"

namespace plyline::nnue {

RandomBatch::RandomBatch(const Shape& shape, size_t samples, uint64_t seed)
    : samples_(samples), payload_(stream::payload_bytes(sparse_encoding(*shape.features), samples)) {
    const FeatureSet& features = *shape.features;
    const WritableSparseBatch batch = tensors();
    Random random(seed);
    std::ranges::fill(batch.features, kNoFeature);
    for (size_t position = 0; position < samples; ++position) {
        batch.pieces[position] = static_cast<uint8_t>(2 + random.below(kMostPieces - 1));
        batch.scores[position] = static_cast<int16_t>(random.normal() * (position % 50 == 0 ? 6000 : 400));
        batch.results[position] = static_cast<int8_t>(static_cast<int>(random.below(3)) - 1);
        for (size_t side = 0; side < kPerspectives; ++side) {
            const size_t bucket =
                random.below(3) > 0 ? features.buckets - 1 : random.below(features.buckets) / 2 * 2;
            for (size_t index = 0; index < features.active_count(batch.pieces[position]); ++index) {
                batch.features[(kPerspectives * position + side) * kMostPieces + index] =
                    static_cast<uint16_t>(bucket * features.bucket_rows + random.below(features.bucket_rows));
            }
        }
    }
}

std::vector<float> tensor_of(const train::Learner& learner, const train::TensorInfo& tensor) {
    std::vector<float> values(tensor.size());
    learner.read_tensor(tensor.name, values);
    return values;
}

}  // namespace plyline::nnue
