#include "commands/commands.h"

namespace plyline {

Command run_watch_command() {
    return {.name = "run-watch",
            .summary = "show a run, a tune, a folder of them or an experiment as it goes on",
            .usage = "[FLAGS] DIR",
            .example =
                "run-watch runs\n"
                "run-watch --once --json runs/a | jq '.runs[0].seconds_left'",
            .flags = {
                {"once", "", "Print the state once, as plain lines or JSON, and exit."},
                {"plain", "", "Print plain lines even on a terminal."},
                {"json", "", "Print each look as a JSON object on one line."},
                {"interval", "TIME", "Between two looks (default: 1s for the dashboard, otherwise 10s)."},
            }};
}

}  // namespace plyline
