#include "core/command.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/text.h"

namespace plyline {
namespace {

constexpr size_t kHelpColumn = 30;
constexpr size_t kHelpWidth = 100;

std::string describe_flag(const Flag& flag) {
    std::string line = "  --" + flag.name;
    for (const std::string& alias : flag.aliases) {
        line += (alias.size() == 1 ? ", -" : ", --") + alias;
    }
    if (!flag.value.empty()) {
        line += " " + flag.value;
    }
    std::string text;
    bool starts_help = true;
    for (const std::string_view word : split_words(flag.help)) {
        if (starts_help ? line.size() >= kHelpColumn - 1 : line.size() + word.size() >= kHelpWidth) {
            text += line + "\n";
            line.clear();
        }
        line.resize(std::max(line.size() + 1, kHelpColumn), ' ');
        line += word;
        starts_help = false;
    }
    return text + line + "\n";
}

}  // namespace

void Command::add_flags(const std::vector<Flag>& more) {
    for (const Flag& flag : more) {
        if (std::ranges::find(flags, flag.name, &Flag::name) == flags.end()) {
            flags.push_back(flag);
        }
    }
}

std::vector<Flag> common_flags() {
    return {
        {"config", "FILE", "Read flags from a recipe file of 'key = value' lines. The command line wins."},
        {"quiet", "", "Write nothing but errors to stderr."},
        {"help", "", "Show this help.", {"h"}},
        {"version", "", "Show the version."},
    };
}

std::string help_text(const Command& command) {
    std::string text =
        fmt::format("{0}: {1}\n\nUsage: {0} {2}\n\n", command.name, command.summary, command.usage);
    for (const Flag& flag : command.flags) {
        text += describe_flag(flag);
    }
    text += "\nExample:\n";
    for (const std::string_view line : split(command.example, '\n')) {
        text += fmt::format("  {}\n", line);
    }
    return text + fmt::format("\nThe manual: man {}\n", command.name);
}

}  // namespace plyline
