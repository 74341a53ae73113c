// The command line of ordo-rank. It is Ordo's, so it takes no recipe files and is not among all_commands().
#pragma once

#include <span>
#include <string>

#include "core/command.h"
#include "core/options.h"

namespace plyline {

Command ordo_rank_command();

// Also reads short flags run together or joined to their values, as in -WD and -s1000.
Options parse_ordo_arguments(std::span<const std::string> arguments);

}  // namespace plyline
