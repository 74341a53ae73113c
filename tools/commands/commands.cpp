#include "commands/commands.h"

namespace plyline {

std::vector<Command> all_commands() {
    std::vector<Command> commands;
    commands.push_back(batch_stream_command());
    commands.push_back(train_step_command());
    commands.push_back(chunk_convert_command());
    return commands;
}

}  // namespace plyline
