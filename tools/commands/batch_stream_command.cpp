#include "commands/commands.h"
#include "commands/data_paths.h"
#include "commands/foreign_flags.h"
#include "core/recipe_stages.h"

namespace plyline {

Command batch_stream_command() {
    Flag lists = files_from_flag();
    lists.alternative = kDataFlag;
    Command command = {
        .name = "batch-stream",
        .summary = "turn data files into an endless stream of shuffled, encoded batches",
        .usage = "[FLAGS] FILE...",
        .example =
            "batch-stream --net sf15.1 games.binpack | train-step --net sf15.1 --run runs/a --epochs 40",
        .flags = {
            {"net", "NET", "The net to encode for, such as sf15.1. With --to, the default is the trainer's."},
            {kDataFlag,
             "FILE",
             "A data file, folder or list, as a recipe names one. May be repeated.",
             {"data"},
             "files-from"},
            lists,
            stage_flag(),
            {"batch-size", "N", "Samples in a batch (default: the net's; with --to, the trainer's)."},
            {"seed", "N", "The seed of the shuffle and of every random choice (default 42)."},
            {"threads", "N", "Threads that decode (default: one a core, at most 8). The stream is the same."},
            {"shard", "I/N",
             "Send only shard I, from 0, of N disjoint ones (default: the launcher's rank, or 0/1)."},
            {"batches", "N", "End after batch N, counted from the stream's beginning (default: never end)."},
            {"start", "CURSOR", "Begin at this place in the stream, such as where a run stopped."},
            {"output", "FILE", "Save the stream in a file, instead of writing to standard output.", {"o"}},
            {"to", "RUN", "Send the stream to the train-step that listens in this run's folder."},
            {"plan", "",
             "Send nothing, and print as JSON the usable positions and the default length of a run on them."},
            {"no-ring", "", "Write checksummed frames even where a pipe could become a shared-memory ring."},
        }};
    command.add_flags(all_encoder_flags());
    return command;
}

}  // namespace plyline
