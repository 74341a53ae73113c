// Reads a table of king buckets as people paste it from their engines.
#pragma once

#include "nnue/model/feature_set.h"
#include "train/shape_options.h"

namespace plyline::nnue {

// From the options king-buckets and mirror.
KingBuckets read_king_buckets(train::ShapeOptions& options);

}  // namespace plyline::nnue
