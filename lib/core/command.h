// A tool's command line described as data: its flags and its help.
#pragma once

#include <string>
#include <vector>

namespace plyline {

struct Flag {
    std::string name;   // "batch-size".
    std::string value;  // What --help calls its value, "N". Empty for a switch.
    std::string help;
    std::vector<std::string> aliases;  // Other names; one letter makes a short flag.
    // A flag that gives the same setting another way. On the command line it overrides this one in a recipe.
    std::string alternative;
};

struct Command {
    std::string name;
    std::string summary;
    std::string usage;  // What follows the name: "[FLAGS] FILE...".
    std::string example;
    std::vector<Flag> flags;

    // Adds those that it does not have yet.
    void add_flags(const std::vector<Flag>& more);
};

// The flags of every tool: --config, --quiet, --help and --version.
std::vector<Flag> common_flags();

std::string help_text(const Command& command);

}  // namespace plyline
