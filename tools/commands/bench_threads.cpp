#include "commands/commands.h"
#include "commands/foreign_flags.h"
#include "train/optim/optimiser.h"

namespace plyline {

std::vector<Flag> benchmarked_flags() {
    Command holder = {.flags = {{"device", "NAME", "Of the learner: cpu (the default), auto or cuda:N."},
                                {"lr", "X", "The learning rate (default: the net's recipe)."}}};
    holder.add_flags(train::optimiser_flags());
    holder.add_flags(all_training_flags());
    holder.add_flags(all_encoder_flags());
    return holder.flags;
}

Command bench_threads_command() {
    Command command = {
        .name = "bench-threads",
        .summary = "find the fastest threads, batch size and number of parallel runs",
        .usage = "--net NET [FLAGS] [FILE...]",
        .example =
            "bench-threads --net sf15.1 --threads 1,2,4 --batch 8192,16384 games.binpack -o sweep.json",
        .flags = {
            {"net", "NET", "The net. It may be left out with --init."},
            {"init", "SOURCE", "Time the weights of a run, a checkpoint or an engine's net.", {"ckpt"}},
            {"threads", "N,...", "Threads of each learner (default: 1, 2, 4 and so on, and all the cores)."},
            {"batch-size", "N,...", "Samples in a batch (default: the net's).", {"batch"}},
            {"arms", "N,...", "Runs side by side (default: 1, and as many as fill the cores)."},
            {"reps", "N", "Updates that are timed at each point (default 20)."},
            {"warmup-reps", "N", "Updates before those (default 3)."},
            {"games", "N",
             "Self-play: games that the actor plays at once to fill the buffer (default: the net's)."},
            {"seed", "N", "Of the weights, the shuffle and the games (default 42)."},
            {"output", "FILE", "Keep the results here as JSON, rewritten after each point.", {"o", "out"}},
            {"baseline", "FILE", "Exit 3 if a point is slower than in these earlier results."},
            {"tolerance", "PERCENT", "By more than this percentage, and than the spread (default 10)."},
            {"json", "", "Print the results as JSON."},
        }};
    command.add_flags(benchmarked_flags());
    return command;
}

}  // namespace plyline
