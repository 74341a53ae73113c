#include <algorithm>
#include <iterator>

#include "commands/script.h"
#include "families/families.h"

namespace plyline {
namespace {

void check_climbing_net(Options& options, Log& /*log*/) {
    if (options.given("net") && family_of(options.required_text("net")).entry_traits == nullptr) {
        options.refuse("net", "an NNUE, such as chess768 or sf15.1");
    }
}

}  // namespace

Script climb_script() {
    using enum FlagKind;
    Script script = {
        .name = "climb",
        .summary = "play games with the best net, train on them, and promote the new net if it wins",
        .usage = "[FLAGS] [FILE...]",
        .example =
            "shell/climb --max-time 30m\n"
            "shell/climb --run runs/mine --engine ./mine --net chess768:hidden=256 --init mine.bin",
        .flags =
            {
                {"run", text, "DIR", "runs/climb", "The climb's folder"},
                {"net", net, "NET", "", "The net to train (default: chess768:hidden=32, which grows wider)"},
                {"init", path, "SOURCE", "",
                 "The net, checkpoint or run to start from (default: the engine's own evaluation)"},
                {"generations", count, "N", "",
                 "End after this many in all; 0 for no end (default: 10, or no end with --max-time)"},
                {"promotions", positive_count, "N", "", "End sooner, once this many in all are promoted"},
                {"max-time", seconds, "TIME", "", "Save and exit after this long"},
                forget_script_flag(),
                {"device", text, "NAME", "cpu", "Where the nets train"},
                {"threads", positive_count, "N", "",
                 "Games at once, and the trainer's threads (default: every core)"},
                {"seed", count, "N", "42", "Of the openings, the weights and the order of the data"},
                {"engine", program, "PROGRAM", "net-uci", "The UCI engine"},
                {"net-option", text, "NAME", "EvalFile", "The UCI option that loads a net"},
                {"engine-option", texts, "NAME=VALUE", "", "Another UCI option"},
                {"nodes", positive_count, "N", "",
                 "Nodes for each move (default: 100 in matches; for the data it grows)"},
                {"book", path, "FILE", "", "Openings: EPD or PGN, perhaps zipped, or its URL"},
                {"random-plies", count, "N", "10", "Random plies that end each opening"},
                {"data-games", positive_count, "N", "",
                 "Games of data in a generation (default: a number that grows)"},
                {"max-moves", positive_count, "N", "80", "Call such a game drawn after N moves by each side"},
                {"tree", boolean, "BOOL", "",
                 "Learn from the search trees, not the games (default: with net-uci, if no flag needs "
                 "games)"},
                {"window", positive_count, "N", "",
                 "Train on the data of the last N generations (default: 3, or the trees that are new)"},
                {"fine-tune", boolean, "BOOL", "",
                 "Start from the best net's weights (default: on trees, or after --init)"},
                {"steps", positive_count, "N", "",
                 "Training steps in a generation (default: to suit its data)"},
                {"batch-size", positive_count, "N", "2048", "Positions in a step"},
                {"lr", amount, "X", "", "The learning rate (default: as in train-step, like the four below)"},
                {"schedule", text, "NAME", "", "How it falls in each generation"},
                {"lambda", share, "X", "", "1 trains on scores, and 0 on results", {}, "wdl"},
                {"wdl", share, "W", "", "The same as --lambda 1-W", {}, "lambda"},
                {"weight-decay", amount, "X", "", "How fast the weights shrink"},
                {"validation-share", share, "X", "",
                 "The share of the games to hold out (default: as in batch-stream)"},
                {"early-fen-skipping",
                 text,
                 "N",
                 "",
                 "Drop plies up to N; -1 for none (default: the net's)",
                 {},
                 "min-ply"},
                {"min-ply", count, "N", "", "Drop plies below N", {}, "early-fen-skipping"},
                {"elo0", text, "X", "",
                 "The gain in Elo that the gate's SPRT refuses (default: 0; on trees -30)"},
                {"elo1", text, "X", "", "The gain that it accepts (default: 30; on trees 20)"},
                {"gate-games", positive_count, "N", "1000", "Refuse a net that has no verdict after so many"},
                {"rating-games", count, "N", "200", "Games of each promoted net against generation 0"},
                {"additional-datagen-arg", texts, "WORD", "", "One more argument for chunk-gen"},
                {"additional-training-arg", texts, "WORD", "", "One more argument for train-step"},
                {"additional-stream-arg", texts, "WORD", "", "One more argument for batch-stream"},
                {"additional-testing-arg", texts, "WORD", "", "One more argument for match-run"},
            },
        .takes_files = true,
        .complete = check_climbing_net,
        .passing_flags = {"run", "init", "max-time", "forget"},
        .implied_by_format_1 = {{"validation-share", "0"}, {"fine-tune", "true"}}};
    std::ranges::copy(after_export_flags(), std::back_inserter(script.flags));
    return script;
}

}  // namespace plyline
