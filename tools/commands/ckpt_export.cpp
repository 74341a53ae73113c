#include <fmt/ranges.h>

#include "commands/commands.h"
#include "families/net_files.h"

namespace plyline {

Command ckpt_export_command() {
    return {
        .name = "ckpt-export",
        .summary = "turn a run, a checkpoint or an engine's net into an engine's net or a checkpoint",
        .usage = "[FLAGS] SOURCE -o OUT",
        .example =
            "ckpt-export runs/a -o a.nnue\n"
            "ckpt-export runs/b --best -o quantised.bin\n"
            "ckpt-export runs/c --permute-data games.binpack --name-by-sha -o nets\n"
            "ckpt-export published.nnue -o start.safetensors",
        .flags = {
            {"output", "OUT", "The file to write, or - for standard output.", {"o"}},
            {"output-format", "NAME",
             fmt::format("One of {}. By default the one that OUT's name implies, or else the net's engine's.",
                         fmt::join(net_format_names(), ", "))},
            {"step", "N", "Take the run's checkpoint of this step."},
            {"best", "", "Take the run's weights with the lowest validation loss."},
            {"last", "", "Take its newest checkpoint, even if that is clearly worse than the best."},
            {"no-average", "", "Take a checkpoint's last weights even if it has their running mean."},
            {"net", "NET",
             "The shape of a headerless SOURCE, in place of its shape file's. Any other SOURCE must have "
             "this "
             "shape, or be converted to it."},
            {"output-net", "NET",
             "Write it as this NNUE: one that is wider, has more buckets, or has another quantisation or "
             "file."},
            {"description", "TEXT", "The text to keep in the net, in place of any that SOURCE has."},
            {"name-by-sha",
             "",
             "OUT is a folder. Name the net in it nn-SHA.nnue, as Stockfish does, and print its path.",
             {"out-sha"}},
            {"permute",
             "",
             "Reorder the neurons so that the engine runs faster. No value changes.",
             {"ft-optimize"}},
            {"permute-data",
             "FILE",
             "Do that by the positions of this training data, not the built-in ones.",
             {"ft-optimize-data"}},
            {"allow-overflow", "", "Write a net even if it overflows the engine's integers."},
            {"positions", "FILE", "Check the exported net on these FENs, not on those built in."},
            {"table", "FILE", "List the checked positions with the net's values, as net-eval does."},
            {"json", "", "Print the report as JSON."},
        }};
}

}  // namespace plyline
