// The samples of a data file to validate on, encoded a few batches at a time whenever they are read.
#pragma once

#include "data/mixture.h"
#include "nnue/model/feature_set.h"
#include "stream/encoder.h"

namespace plyline::nnue {

// Up to `most_drawn` samples are drawn at once and kept in 32 bytes each. If more are wanted and the data has
// more, it is decoded again for each reading.
stream::ValidationSource open_validation_source(const data::MixtureSettings& data, const FeatureSet& features,
                                                const stream::StreamRequest& request, size_t samples,
                                                size_t most_drawn = stream::kMostDistinctSamples);

}  // namespace plyline::nnue
