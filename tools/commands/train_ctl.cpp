#include "commands/commands.h"

namespace plyline {

Command train_ctl_command() {
    return {.name = "train-ctl",
            .summary = "ask or steer a running train-step",
            .usage = "[FLAGS] RUN status | save | pause | resume | stop | set lr X | wait | cursor",
            .example =
                "train-ctl runs/a status\n"
                "train-ctl runs/a set lr 2e-4\n"
                "train-ctl runs/a wait && ckpt-export runs/a -o a.nnue",
            .flags = {
                {"json", "", "Print the run's status, or its cursors, as JSON."},
                {"patience", "TIME", "First wait up to this long for a trainer to start (default 0)."},
            }};
}

}  // namespace plyline
