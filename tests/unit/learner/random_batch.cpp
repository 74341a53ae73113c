#include "learner/random_batch.h"

#include <algorithm>
#include <cmath>

#include "core/random.h"
#include "nnue/parameters.h"

namespace plyline::nnue {
namespace {

// Half come from a few popular rows. Some views have none, and some as many as fit.
std::vector<uint32_t> random_relations(const FeatureSet& features, Random& random) {
    constexpr size_t kPopularRows = 40;
    const size_t rows = features.relation_rows();
    std::vector<uint32_t> active(random.below(100) == 0 ? kMostRelations : random.below(40));
    for (uint32_t& row : active) {
        const size_t popular = random.below(kPopularRows) * (rows - 1) / (kPopularRows - 1);
        row = static_cast<uint32_t>(random.below(2) == 0 ? popular : random.below(rows));
    }
    return active;
}

}  // namespace

RandomBatch::RandomBatch(const Shape& shape, size_t samples, uint64_t seed)
    : features_(shape.features),
      samples_(samples),
      payload_(stream::payload_bytes(sparse_encoding(*shape.features), samples)) {
    const FeatureSet& features = *shape.features;
    const WritableSparseBatch batch = tensors();
    Random random(seed);
    std::ranges::fill(batch.features, kNoFeature);
    for (size_t position = 0; position < samples; ++position) {
        batch.pieces[position] = static_cast<uint8_t>(2 + random.below(kMostPieces - 1));
        const size_t pieces = batch.pieces[position];
        if (features.variant.reports_queens) {
            batch.pieces[position] |= queen_marks(random.below(2) == 0, random.below(2) == 0);
        }
        batch.scores[position] = static_cast<int16_t>(random.normal() * (position % 50 == 0 ? 6000 : 400));
        if (position % 100 == 99) {
            batch.scores[position] = static_cast<int16_t>(random.below(2) == 0 ? 31990 : -31800);
        }
        batch.results[position] = static_cast<int8_t>(static_cast<int>(random.below(3)) - 1);
        for (size_t side = 0; side < kPerspectives; ++side) {
            const size_t bucket =
                random.below(3) > 0 ? features.buckets - 1 : random.below(features.buckets) / 2 * 2;
            for (size_t index = 0; index < features.active_count(pieces); ++index) {
                batch.features[(kPerspectives * position + side) * kMostPieces + index] =
                    static_cast<uint16_t>(bucket * features.bucket_rows + random.below(features.bucket_rows));
            }
            if (features.has_relations()) {
                write_relations(batch, kPerspectives * position + side, random_relations(features, random));
            }
        }
    }
}

Tensors lively_weights(const Shape& shape) {
    Tensors tensors;
    Random random(7);
    // The tolerances of the tests were set for the weights that this order draws.
    constexpr std::array kOrder = {Role::transformer_weight, Role::transformer_factor, Role::relation_weight,
                                   Role::transformer_bias,   Role::psqt_weight,        Role::psqt_factor,
                                   Role::relation_psqt};
    Parameters parameters(shape);
    std::ranges::stable_sort(parameters, {}, [&](const Parameter& parameter) {
        return std::ranges::find(kOrder, parameter.role);
    });
    for (const Parameter& parameter : parameters) {
        const double spread =
            is_matrix(parameter.role) ? 1.5 / std::sqrt(parameter.tensor.shape.back()) : 0.15;
        const double mean = parameter.role == Role::transformer_bias ? 0.3 : 0;
        std::vector<float>& values = tensors[parameter.tensor.name];
        values.resize(parameter.tensor.size());
        std::ranges::generate(values,
                              [&] { return static_cast<float>(mean + spread * (2 * random.uniform() - 1)); });
        for (size_t index = 5; parameter.role == Role::layer_weight && std::isfinite(parameter.limit) &&
                               index + 1 < values.size();
             index += 997) {
            values[index] = parameter.limit;
            values[index + 1] = -parameter.limit;
        }
    }
    return tensors;
}

std::vector<float> tensor_of(const train::Learner& learner, const train::TensorInfo& tensor) {
    std::vector<float> values(tensor.size());
    learner.read_tensor(tensor.name, values);
    return values;
}

}  // namespace plyline::nnue
