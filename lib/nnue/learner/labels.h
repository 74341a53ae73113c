// What a back end takes from a batch beside its rows, and how it refuses one that is impossible.
#pragma once

#include "core/error.h"
#include "nnue/batch_result.h"
#include "nnue/model/feature_set.h"
#include "nnue/model/lambda.h"
#include "nnue/model/loss.h"

namespace plyline::nnue {

struct alignas(16) Label : Targets<float> {
    float weight;  // In the batch's mean.
};

// For one batch.
struct LabelReader {
    const MateMapping& mates;
    std::span<const float> weights;  // As position_weights() makes them.
    BatchLambda lambda;
    float plain_lambda = lambda.of(0);

    float weight_of(int16_t score) const {
        return weights.empty() ? 1 : weights[static_cast<uint16_t>(score)];
    }

    Label operator()(size_t position, int16_t score, int8_t stored_result) const {
        const BatchResult result(stored_result);
        return {{mates(score), result.points(),
                 result.lambda(lambda.deviation > 0 ? lambda.of(position) : plain_lambda)},
                weight_of(score)};
    }
};

// Batches come from another process, so a back end checks what it takes from one. These throw Error.
inline void check_labels(size_t position, unsigned pieces, int result) {
    if (pieces < 2 || pieces > kMostPieces || !BatchResult(result).is_possible()) {
        throw Error("sample {} of the batch is impossible: {} pieces and result {}", position + 1, pieces,
                    result);
    }
}

[[noreturn]] inline void throw_bad_features(size_t position, const FeatureSet& features) {
    throw Error("sample {} of the batch has features that {} cannot have", position + 1, features.name);
}

}  // namespace plyline::nnue
