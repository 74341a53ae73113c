#include "commands/script.h"

namespace plyline {
namespace {

using enum FlagKind;

std::vector<ScriptFlag> experiment_flags() {
    return {
        {"experiment-name", text, "NAME", "", "The experiment to start or continue"},
        {"workspace-path", text, "DIR", "easy_train_data", "Where experiments and books are kept"},
        {"resume-training", boolean, "BOOL", "true",
         "Continue an experiment that exists; false does only if it began this same training"},
        {"fail-on-experiment-exists", boolean, "BOOL", "true",
         "If not, refuse it rather than set its training aside"},
        {"do-network-training", boolean, "BOOL", "true", "Train and export nets"},
        {"do-network-testing", boolean, "BOOL", "true", "Play and rank them"},
        {"keep-best-nets", count, "N", "0", "Delete tested nets outside the best N; 0 keeps all"},
        {"max-restarts", count, "N", "3", "Of each trainer that crashes, and of the tester"},
        {"max-time", seconds, "TIME", "", "Save and exit after this long"},
        {"auto-exit-timeout", timer, "TIME", "", "The same, but with status 3"},
        {"auto-exit-timeout-on-training-finished", timer, "TIME", "",
         "Test no longer than this once all runs have stopped"},
        {"tui", boolean, "BOOL", "true", "On a terminal, show run-watch"},
        {"json", toggle, "", "", "Print the ranking, or a sweep's report, as JSON"},
        {"sweep", texts, "KEY=VALUE,...", "",
         "Compare these values of a flag of the training, or of net.OPTION"},
        {"seeds", positive_count, "N", "", "Train each setting from N seeds (default in a sweep: 3)"},
        {"sweep-dir", path, "DIR", "", "Where swept files are sought (default: the folder that it began in)"},
        forget_script_flag(),
    };
}

std::vector<ScriptFlag> run_flags() {
    return {
        {"training-dataset", files, "FILE...", "", "The data to train on"},
        {"validation-dataset", files, "FILE...", "", "The data to validate on (default: held-out games)"},
        {"validation-share", share, "X", "",
         "The share of the games to hold out (default: as in batch-stream)"},
        {"validation-size", count, "N", "",
         "Positions to validate on; 0 for none (default: as in train-step)"},
        {"net", net, "NET", "sf15.1", "The net to train"},
        {"features", text, "NAME", "", "The net's feature set, with a final ^ for factors"},
        {"max-epoch",
         positive_count,
         "N",
         "",
         "Epochs in a run (default: to suit the data, up to 400)",
         {"num-epochs", "epochs"}},
        {"epoch-size", positive_count, "N", "",
         "Positions in an epoch (default: to suit the data, up to 100M; leela 1M)"},
        {"batch-size", positive_count, "N", "", "Positions in a step (default 16384; leela 1024)"},
        {"network-save-period", positive_count, "N", "",
         "Epochs between two nets (default: a tenth of them, up to 20)"},
        {"save-last-network", boolean, "BOOL", "true", "Export the last epoch's net too"},
        {"seed", count, "N", "42", "Of the openings; run I trains with N + I"},
        {"lr", amount, "X", "", "The learning rate (default: as in train-step, like those below)"},
        {"gamma", amount, "X", "", "What the schedule multiplies it by"},
        {"lambda", share, "X", "", "1 trains on scores, and 0 on results"},
        {"start-lambda", share, "X", "", "Lambda at the start"},
        {"end-lambda", share, "X", "", "Lambda at the end"},
        {"smart-fen-skipping", boolean, "BOOL", "", "Drop checks and captures"},
        {"wld-fen-skipping", boolean, "BOOL", "", "Drop positions whose score belies the result"},
        {"random-fen-skipping", count, "N", "", "Drop N positions for each one kept"},
        {"early-fen-skipping", text, "N", "", "Drop plies up to N; -1 for none"},
        {"start-from-model", path, "SOURCE", "", "Start from this net, checkpoint or run", {"init"}},
        {"start-from-experiment", text, "NAME", "", "Start from that experiment's best net"},
        {"start-from-engine-test-net", boolean, "BOOL", "false", "Start from the net inside the test engine"},
        {"gpus", text, "LIST", "", "GPU numbers, with commas (default: train on --device)"},
        {"device", text, "NAME", "cpu", "Where the runs train without --gpus"},
        {"runs-per-gpu", positive_count, "N", "1", "Runs at once on each GPU, or on the CPU", {"runs"}},
        {"threads", positive_count, "N", "", "Of each trainer (default: its share of the cores)"},
        {"num-workers", positive_count, "N", "",
         "Threads of each run's batch-stream (default: as many, up to 4)"},
        {"additional-training-arg", texts, "WORD", "", "One more argument for train-step"},
        {"additional-stream-arg", texts, "WORD", "", "One more argument for batch-stream"},
        {"nnue-pytorch-branch", ignored, "REF", "", "train-step does the training, so no trainer is fetched"},
    };
}

std::vector<ScriptFlag> tester_flags() {
    return {
        {"engine", program, "PROGRAM", "net-uci", "The UCI engine of both sides"},
        {"engine-base", program, "PROGRAM", "", "Another for the baseline, master"},
        {"engine-test", program, "PROGRAM", "", "Another for the nets"},
        {"engine-base-branch", text, "SOURCE", "",
         "Build the baseline from URL#REF, or GitHub's OWNER/REPO/REF"},
        {"engine-test-branch", text, "SOURCE", "", "The same for the nets' engine"},
        {"build-engine-arch", text, "ARCH", "x86-64-modern", "ARCH for make"},
        {"build-threads", positive_count, "N", "", "Jobs for make (default: half the cores)"},
        {"engine-base-option", texts, "NAME=VALUE", "", "A UCI option of the baseline"},
        {"engine-test-option", texts, "NAME=VALUE", "", "A UCI option of the nets' engine"},
        {"baseline-net", path, "FILE", "", "The baseline's net (default: the engine's own evaluation)"},
        {"net-option", text, "NAME", "",
         "The UCI option that loads a net (default EvalFile; for lc0 WeightsFile)"},
        {"network-testing-games-per-net", positive_count, "N", "200", "Games that every net gets"},
        {"network-testing-max-games", count, "N", "",
         "Games that the 3 most promising get (default: 5 times that)"},
        {"network-testing-games-per-round", positive_count, "N", "",
         "For each net in a round (default: 20 a thread)"},
        {"network-testing-explore-factor", amount, "X", "1.5",
         "A net's promise is its rating plus X times its error"},
        {"network-testing-threads", positive_count, "N", "",
         "Games at once (default: a quarter of the cores while the CPU trains, else all)"},
        {"network-testing-book",
         path,
         "FILE",
         "",
         "EPD or PGN, perhaps zipped, or its URL (default: 8 random plies)",
         {"book"}},
        {"network-testing-nodes-per-move",
         positive_count,
         "N",
         "",
         "Beats a clock (default 25000 without one; leela 100)",
         {"nodes"}},
        {"network-testing-time-per-game", amount, "X", "", "Seconds on each clock"},
        {"network-testing-time-increment-per-move", amount, "X", "0.04", "Seconds added for a move"},
        {"network-testing-hash-mb", count, "N", "",
         "The engines' Hash; 0 leaves it alone (default 8; leela 0)"},
        {"additional-testing-arg", texts, "WORD", "", "One more argument for match-run"},
        {"do-approximate-ordo", boolean, "BOOL", "", "Has no effect: ordo-rank makes every ranking"},
    };
}

}  // namespace

Script easy_train_script() {
    Script script = {
        .name = "easy-train",
        .summary = "train several runs, and export, play and rank their nets as they appear",
        .usage = "--experiment-name NAME --training-dataset FILE... [FLAGS]",
        .example =
            "shell/easy-train --experiment-name first --training-dataset games.binpack --runs 2 \\\n"
            "                 --max-epoch 40 --network-save-period 10 --engine stockfish",
        .passing_flags = {"experiment-name", "workspace-path", "resume-training", "fail-on-experiment-exists",
                          "do-network-training", "do-network-testing", "max-time", "auto-exit-timeout",
                          "auto-exit-timeout-on-training-finished", "tui", "json", "forget", "features",
                          "nnue-pytorch-branch", "do-approximate-ordo"},
        .rival_flags = {{"start-from-model", "start-from-experiment", "start-from-engine-test-net"},
                        {"gpus", "device"},
                        {"engine-base", "engine-base-branch"},
                        {"engine-test", "engine-test-branch"},
                        {"network-testing-nodes-per-move", "network-testing-time-per-game"}},
        .implied_by_format_1 = {{"validation-share", "0"}}};
    for (const std::vector<ScriptFlag>& flags :
         {experiment_flags(), run_flags(), tester_flags(), after_export_flags()}) {
        script.flags.insert(script.flags.end(), flags.begin(), flags.end());
    }
    return script;
}

}  // namespace plyline
