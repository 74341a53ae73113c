// The flags of chunk-convert that others share, or need not take.
#pragma once

#include <vector>

#include "core/command.h"

namespace plyline {

// Those that choose or reorder entries.
std::vector<Flag> entry_selection_flags();

// Those that say which files are read and written, and how. chunk-label has them too.
std::vector<Flag> conversion_file_flags();

}  // namespace plyline
