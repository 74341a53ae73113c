#include "nnue/entry_traits.h"

#include "nnue/shape.h"

namespace plyline::nnue {

data::EntryTraits entry_traits(const std::string& net) {
    return {.pawn_score = static_cast<double>(parse_shape(net).pawn_score)};
}

}  // namespace plyline::nnue
