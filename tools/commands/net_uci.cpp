#include "commands/commands.h"
#include "commands/net_options.h"

namespace plyline {

Command net_uci_command() {
    return {.name = "net-uci",
            .summary = "a small UCI engine that plays with any exported chess net, or by material alone",
            .usage = "[FLAGS] [NET]",
            .example =
                "printf 'position startpos moves e2e4\\ngo nodes 5000\\n' | net-uci a.nnue\n"
                "echo bench | net-uci",
            .flags = with_net_option_flags({
                {"net", "NET", "The shape of a net that has no header, in place of its shape file's."},
                {"hash", "N", "The hash table's mebibytes (default 16)."},
                {"policy-only", "", "A net with a policy plays its first choice, with no search."},
                {"threads", "N", "That evaluate a Leela net (default 1). The moves are the same."},
                {"minibatch-size", "N",
                 "The most positions that a Leela net gets at once (default 0: automatic)."},
            })};
}

}  // namespace plyline
