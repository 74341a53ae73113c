// Describes an NNUE to the data tools.
#pragma once

#include <string>

#include "data/entry_traits.h"
#include "nnue/model/feature_set.h"

namespace plyline::nnue {

// Those of the trainer at home with these inputs.
data::FilterRecipe default_filters(const FeatureSet& features);

data::EntryTraits entry_traits(const std::string& net);

}  // namespace plyline::nnue
