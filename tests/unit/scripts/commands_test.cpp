#include "commands/commands.h"

#include <gtest/gtest.h>

#include "commands/ordo_rank.h"
#include "core/command_line.h"

namespace plyline {
namespace {

// cxxopts refuses some names, and any name that it is given twice.
TEST(Commands, EveryNameOfEveryFlagCanBeTyped) {
    std::vector<Command> commands = all_commands();
    for (Command& command : commands) {
        command.add_flags(common_flags());
    }
    commands.push_back(ordo_rank_command());
    for (const Command& command : commands) {
        std::vector<std::string> words;
        for (const Flag& flag : command.flags) {
            words.push_back("--" + flag.name + "=1");
            for (const std::string& alias : flag.aliases) {
                words.push_back(alias.size() > 1 ? "--" + alias + "=1"
                                                 : "-" + alias + (flag.value.empty() ? "" : "1"));
            }
        }
        const Options options = parse_typed_flags(command, words, {});
        for (const Flag& flag : command.flags) {
            EXPECT_EQ(options.all_texts(flag.name).size(), 1 + flag.aliases.size())
                << command.name << " " << flag.name;
        }
    }
}

}  // namespace
}  // namespace plyline
