#include "commands/commands.h"

namespace plyline {

Command run_report_command() {
    return {.name = "run-report",
            .summary = "draw runs, tunes and experiments side by side in one HTML file",
            .usage = "[FLAGS] DIR... -o FILE",
            .example = "run-report runs/a runs/b -o report.html",
            .flags = {
                {"output", "FILE", "The HTML file, or - for standard output.", {"o"}},
                {"title", "TEXT", "The page's heading (default: the folders' names)."},
            }};
}

}  // namespace plyline
