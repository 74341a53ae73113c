#include "commands/commands.h"

#include "commands/chunk_gen.h"
#include "commands/chunk_label.h"
#include "commands/script.h"
#include "commands/tool_main.h"
#include "core/command_line.h"

namespace plyline {

std::vector<Command> all_commands() {
    std::vector<Command> commands;
    commands.push_back(batch_stream_command());
    commands.push_back(train_step_command());
    commands.push_back(self_play_command());
    commands.push_back(train_ctl_command());
    commands.push_back(run_watch_command());
    commands.push_back(run_report_command());
    commands.push_back(chunk_convert_command());
    commands.push_back(chunk_stat_command());
    commands.push_back(chunk_label_command());
    commands.push_back(chunk_gen_command());
    commands.push_back(ckpt_export_command());
    commands.push_back(net_describe_command());
    commands.push_back(net_eval_command());
    commands.push_back(net_uci_command());
    commands.push_back(deal_match_command());
    commands.push_back(bench_threads_command());
    for (const Script& script : all_scripts()) {
        commands.push_back(script.command());
    }
    return commands;
}

int tool_main(Command command, int argc, char** argv, const std::function<int(Options&, Log&)>& run) {
    command.add_flags(common_flags());
    return raw_tool_main(command.name, argc, argv, [&](std::span<const std::string> arguments, Log& log) {
        Options options = parse_command_line(command, arguments, all_commands());
        if (answer_help_or_version(command, options)) {
            return 0;
        }
        log.set_quiet(options.is_on("quiet"));
        return run(options, log);
    });
}

}  // namespace plyline
