// Chess training data to the sparse batches of any NNUE.
#pragma once

#include "stream/encoder.h"

namespace plyline::nnue {

const stream::Encoder& encoder();

}  // namespace plyline::nnue
