#include "commands/commands.h"
#include "commands/foreign_flags.h"
#include "parallel/group_settings.h"
#include "selfplay/actor_hub.h"
#include "train/loop/train_settings.h"
#include "train/optim/optimiser.h"

namespace plyline {

Command train_step_command() {
    Command command = {
        .name = "train-step",
        .summary = "take batches, step the optimiser and write checkpoints",
        .usage = "--run DIR [FLAGS] [STREAM]",
        .example =
            "batch-stream --net sf15.1 games.binpack | train-step --net sf15.1 --run runs/a --epochs 40",
        .flags = train::training_flags(),
    };
    command.add_flags(parallel::group_flags());
    command.add_flags(train::optimiser_flags());
    command.add_flags(selfplay::hub_flags());
    command.add_flags(all_training_flags());
    return command;
}

}  // namespace plyline
