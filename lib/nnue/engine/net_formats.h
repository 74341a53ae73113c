// The NNUE family's engine files, as the tools see them.
#pragma once

#include "nnue/engine/integer_net.h"
#include "train/net_formats.h"

namespace plyline::nnue {

const train::NetFormats& net_formats();

// In either format.
IntegerNet read_integer_net(train::NetFile& file);
std::string file_bytes(const IntegerNet& net);

}  // namespace plyline::nnue
