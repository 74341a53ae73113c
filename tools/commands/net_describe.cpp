#include "commands/commands.h"

namespace plyline {

Command net_describe_command() {
    return {.name = "net-describe",
            .summary = "list the engines' presets, print one to copy and edit, or check a description",
            .usage = "[FLAGS] [NET]",
            .example =
                "net-describe\n"
                "net-describe obsidian-2025-06 >mine.recipe\n"
                "net-describe mine.recipe",
            .flags = {{"net", "NET", "The net, if no operand names it."}}};
}

}  // namespace plyline
