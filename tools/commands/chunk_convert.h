// The flags of chunk-convert that a net family's own conversions need not take.
#pragma once

#include <vector>

#include "core/command.h"

namespace plyline {

// Those that choose or reorder entries.
std::vector<Flag> entry_selection_flags();

}  // namespace plyline
