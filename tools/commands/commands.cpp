#include "commands/commands.h"

namespace plyline {

std::vector<Command> all_commands() {
    std::vector<Command> commands;
    return commands;
}

}  // namespace plyline
