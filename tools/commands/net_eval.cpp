#include "commands/commands.h"
#include "commands/net_options.h"

namespace plyline {

Command net_eval_command() {
    return {.name = "net-eval",
            .summary = "answer each FEN on standard input as the net's engine would",
            .usage = "[FLAGS] NET < FENS",
            .example =
                "echo 'rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1' | net-eval a.nnue\n"
                "echo 'startpos moves e2e4 c7c5' | net-eval maia-1900.pb.gz\n"
                "net-eval --net chess768:hidden=256 --json quantised.bin < positions.epd",
            .flags = with_net_option_flags({
                {"net", "NET", "The shape of a net that has no header, in place of its shape file's."},
                {"threads", "N", "For a Leela net (default: every core). The answers are the same."},
                {"shape", "", "Print only the net's shape, as --net spells it."},
                {"json", "", "Print each answer as a JSON object on one line."},
            })};
}

}  // namespace plyline
