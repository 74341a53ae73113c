#include "commands/commands.h"
#include "families/families.h"
#include "selfplay/actor_hub.h"
#include "train/optimiser.h"
#include "train/train_settings.h"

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
    command.add_flags(train::optimiser_flags());
    command.add_flags(selfplay::hub_flags());
    for (const Family& family : all_families()) {
        command.add_flags(family.catalogue->training_flags());
    }
    return command;
}

}  // namespace plyline
