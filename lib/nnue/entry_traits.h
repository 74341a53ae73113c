// Describes an NNUE to the data tools.
#pragma once

#include <string>

#include "data/entry_traits.h"

namespace plyline::nnue {

data::EntryTraits entry_traits(const std::string& net);

}  // namespace plyline::nnue
