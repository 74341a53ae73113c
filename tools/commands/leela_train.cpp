#include "commands/script.h"

namespace plyline {
namespace {

void take_operands_as_data(Options& options, Log& /*log*/) {
    for (const std::string& operand : options.operands()) {
        options.add("dataset-path", operand);
    }
}

}  // namespace

// A flag without a default here is passed on only if it is given, so that a recipe file can set the tool's
// own.
Script leela_train_script() {
    using enum FlagKind;
    return {
        .name = "leela-train",
        .summary = "train a Leela net for some more steps, and export it for lc0",
        .usage = "--save-dir DIR [FLAGS] [--dataset-path] PATH...",
        .example =
            "shell/leela-train --dataset_path chunks --save_dir runs/leela --mixed_precision\n"
            "shell/leela-train --save-dir runs/me --init maia-1900.pb.gz --player NAME games.pgn",
        .flags =
            {
                {"dataset-path", files, "PATH...", "",
                 "Chunks, tars and chunkpacks, or else PGN, or directories of them"},
                {"player", texts, "NAME", "",
                 "From PGN, learn only this player's moves; repeat it for more names"},
                {"min-elo", count, "N", "",
                 "Use only games in which that player, or else both, are rated at least this"},
                {"max-elo", count, "N", "", "The same, at most"},
                {"time-control", texts, "LIST", "",
                 "Use only games of these speeds or controls: blitz,rapid or 180+2,10m"},
                {"save-dir", text, "DIR", "", "The run's folder", {"run"}},
                {"num-filters", positive_count, "N", "", "Channels of the tower (default 128)"},
                {"num-residual-blocks", positive_count, "N", "", "Its blocks (default 10)"},
                {"se-ratio", count, "N", "", "Its channels over those of squeeze-and-excitation (default 8)"},
                {"net", net, "NET", "", "Any Leela shape, in place of those three"},
                {"init", path, "SOURCE", "",
                 "The net, checkpoint or run that a new run starts from; with PGN, the defaults then suit "
                 "fine-tuning"},
                {"more-steps", positive_count, "N", "",
                 "Steps that a call adds (default: to suit the data, up to 8192)"},
                {"max-time", seconds, "TIME", "",
                 "Train no longer than this, and leave the rest to the next call"},
                forget_script_flag(),
                {"learning-rate", amount, "X", "", "Adam's rate (default 0.001)", {"lr"}},
                {"max-grad-norm", amount, "X", "", "The longest gradient; 0 for no limit (default 5.6)"},
                {"mixed-precision", toggle, "", "",
                 "Keep activations in 16 bits, as is the default on a GPU"},
                {"batch-size", positive_count, "N", "", "Positions in a step (default 1024)"},
                {"policy-loss-weight", amount, "X", "", "The policy's weight in the loss (default 1)"},
                {"value-loss-weight", amount, "X", "", "The value's (default 1.6)"},
                {"moves-left-loss-weight", amount, "X", "", "That of the moves left (default 0.5)"},
                {"q-ratio", share, "X", "", "The search's share of the value target (default 0.2)"},
                {"num-workers", positive_count, "N", "",
                 "Threads that read chunks (default: as in batch-stream)"},
                {"shuffle-buffer-size", positive_count, "N", "",
                 "Records shuffled together (default 524288)"},
                {"skip-factor", positive_count, "N", "", "Keep one record in N (default 32)"},
                {"newest-games", positive_count, "N", "", "Use only the newest N games"},
                {"min-age", seconds, "TIME", "0", "Leave out files that changed more recently"},
                {"skip-damaged", toggle, "", "", "Skip damaged files and count them"},
                {"validation-share", share, "X", "",
                 "The share of the games to hold out (default: as in batch-stream)"},
                {"validation-size", count, "N", "", "Positions to validate on; 0 for none (default 8192)"},
                {"threads", positive_count, "N", "", "The trainer's threads (default: every core)"},
                {"device", text, "NAME", "", "auto (the default: a GPU if there is one), cpu or cuda:N"},
                {"seed", count, "N", "", "Of the weights and the order of the data (default 42)"},
                {"additional-training-arg", texts, "WORD", "", "One more argument for train-step"},
                {"additional-stream-arg", texts, "WORD", "", "One more argument for batch-stream"},
            },
        .takes_files = true,
        .complete = take_operands_as_data,
        .passing_flags = {"file", "save-dir", "num-filters", "num-residual-blocks", "se-ratio", "net", "init",
                          "more-steps", "max-time", "forget"}};
}

}  // namespace plyline
