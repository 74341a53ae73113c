// The work that the scripts in shell/ leave to the library. See script-flags(1).
#pragma once

#include <span>

#include "core/log.h"

namespace plyline {

// The arguments are ACTION OPERAND [NAME VALUE]... Returns false if they name no action.
bool run_script_action(std::span<const std::string> arguments, Log& log);

}  // namespace plyline
