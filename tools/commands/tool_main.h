// The entry point of every tool: the one place where exceptions become a message and an exit status.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "core/command.h"
#include "core/log.h"
#include "core/options.h"

namespace plyline {

// For a tool with our flags. Adds and handles the common ones. It is defined beside all_commands(), whose
// flags it needs for recipe files, so that the rest of this header links no net family.
int tool_main(Command command, int argc, char** argv, const std::function<int(Options&, Log&)>& run);

// For a tool that takes the flags of the program it replaces, and so reads its arguments itself.
int raw_tool_main(const std::string& name, int argc, char** argv,
                  const std::function<int(std::span<const std::string>, Log&)>& run);

// Prints the help or the version, and returns whether either was asked for.
bool answer_help_or_version(const Command& command, const Options& options);

std::string version_line(std::string_view tool);

// Writes to standard output at once, and throws if that fails.
void print_output(std::string_view text);

}  // namespace plyline
