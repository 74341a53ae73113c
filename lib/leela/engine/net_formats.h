// The Leela family's engine file.
#pragma once

#include "train/net_formats.h"

namespace plyline::leela {

const train::NetFormats& net_formats();

}  // namespace plyline::leela
