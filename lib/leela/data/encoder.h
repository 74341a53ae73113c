// Leela's part of batch-stream: chunks to batches.
#pragma once

#include "stream/encoder.h"

namespace plyline::leela {

const stream::Encoder& encoder();

}  // namespace plyline::leela
