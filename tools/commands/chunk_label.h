// The command line of chunk-label.
#pragma once

#include <vector>

#include "core/command.h"

namespace plyline {

Command chunk_label_command();

// Those of its flags that change scores, and so apply only to an output of entries.
std::vector<Flag> score_flags();

}  // namespace plyline
