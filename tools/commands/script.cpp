#include "commands/script.h"

#include <fmt/format.h>

namespace plyline {

Command Script::command() const {
    Command command = {.name = name, .summary = summary, .usage = usage, .example = example};
    for (const ScriptFlag& flag : flags) {
        const std::string lead = flag.kind == FlagKind::ignored ? "Has no effect: " : "";
        const std::string fallback = flag.fallback.empty() ? "" : fmt::format(" (default {})", flag.fallback);
        command.flags.push_back({flag.name, flag.value, fmt::format("{}{}{}.", lead, flag.help, fallback),
                                 flag.aliases, flag.alternative});
    }
    return command;
}

ScriptFlag forget_script_flag() {
    return {"forget", FlagKind::texts, "NAME,...", "",
            "Return these flags to their defaults; any other that is left out keeps its last value"};
}

std::vector<ScriptFlag> after_export_flags() {
    return {{"after-export", FlagKind::text, "COMMAND", "",
             "A shell command that builds $PLYLINE_NET into the engine $PLYLINE_ENGINE, which plays for it"},
            {"after-export-dir", FlagKind::path, "DIR", "",
             "Where it runs, one build at a time (default: the current folder)"}};
}

std::vector<Script> all_scripts() {
    return {climb_script(),      distil_script(),       easy_train_script(),    leela_train_script(),
            quickstart_script(), recipe_train_script(), selfplay_train_script()};
}

}  // namespace plyline
