// The flags that say how a chess net is evaluated, for the tools that load one.
#pragma once

#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "search/chess_net.h"

namespace plyline {

// `flags`, and after them --history-fill, --device, --policy-head and --value-head.
std::vector<Flag> with_net_option_flags(std::vector<Flag> flags);

// Reads those and --threads, which each tool describes with its own default.
search::NetOptions read_net_options(const Options& options, size_t default_threads);

}  // namespace plyline
