// The target of the value head `st`: a moving average of the searches' values over the plies to come.
#pragma once

#include <vector>

#include "leela/data/record.h"

namespace plyline::leela {

struct ShortTerm {
    float q = 0;
    float d = 0;
};

// Where a record's tail lies, in a chunk or packed.
struct TailPlace {
    const std::byte* bytes = nullptr;
    RecordLayout layout;
};

// For the records of one game, in order. V7 has them stored. The result stands in for a search that is
// missing.
std::vector<ShortTerm> short_term_values(std::span<const TailPlace> game);

}  // namespace plyline::leela
