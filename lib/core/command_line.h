// From a tool's arguments, and the recipe files that they name, to its options.
#pragma once

#include <span>
#include <string>

#include "core/command.h"
#include "core/options.h"

namespace plyline {

// By its name or an alias. Null if there is none.
const Flag* find_flag(const Command& command, const std::string& name);

// The arguments alone, without the recipe files that they name.
Options parse_typed_flags(const Command& command, std::span<const std::string> arguments,
                          std::span<const Command> all_commands);

// One recipe file serves a whole pipeline, so a key that belongs to another of `all_commands` is passed
// over. A flag or key that is not known throws UsageError and suggests the nearest. Of a recipe's stages,
// only the one that --stage chooses gives its keys.
Options parse_command_line(const Command& command, std::span<const std::string> arguments,
                           std::span<const Command> all_commands);

}  // namespace plyline
