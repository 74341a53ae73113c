#include "commands/chunk_convert.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "commands/commands.h"
#include "commands/data_paths.h"
#include "data/entry_inputs.h"
#include "data/filter_flags.h"
#include "data/label_flags.h"
#include "families/families.h"

namespace plyline {

std::vector<Flag> entry_selection_flags() {
    std::vector<Flag> flags = {
        {"shuffle", "", "Write in random order, however large the data."},
        {"interleave", "", "Mix the inputs at random, keeping the order within each."},
        {"sample", "X", "Keep this share of the data, between 0 and 1, chosen at random."},
        {"unit", "NAME",
         "What those three take: positions, or games (the default for binpack and viriformat outputs)."},
        {"unique", "", "Keep only the first copy of each position."},
        {"head", "N", "Stop once N positions are written."},
        {"memory", "BYTES", "The most memory to use; the rest goes in TMPDIR (default 512M)."},
    };
    std::ranges::move(data::filter_flags(), std::back_inserter(flags));
    return flags;
}

std::vector<Flag> conversion_file_flags() {
    return {
        {"output", "FILE", "Where to write; - is standard output. A final .zst or .gz compresses.", {"o"}},
        files_from_flag(),
        {"input-format", "NAME",
         fmt::format("One of {} (default: by name or content).",
                     fmt::join(data::all_format_names(all_family_data()), ", "))},
        {"output-format", "NAME", "The same for what is written (default: by name)."},
        {"drop-chess960-castling", "",
         "Drop Chess960 castling that the output cannot hold, rather than stop."},
        {"keep-forfeits", "", "Use PGN games lost on time, by a crash or by an illegal move."},
        {"keep-unfinished", "", "Use PGN games that have no result, for their scores alone."},
    };
}

Command chunk_convert_command() {
    Command command = {
        .name = "chunk-convert",
        .summary = "convert training data from any format to any other; filter, shuffle and split it",
        .usage = "[FLAGS] IN... -o OUT",
        .example =
            "chunk-convert a.plain b.bin -o train.binpack --validation-output held-out.binpack\n"
            "chunk-convert games/*.vf --filters viriformat --unique --shuffle -o train.bf",
        .flags = conversion_file_flags()};
    command.add_flags({
        {"validation-output", "FILE", "Where to write the games set aside for validation."},
        {"validation-share", "X", "The share of the games to set aside, between 0 and 1 (default 0.05)."},
        {"seed", "N", "The seed of every random choice (default 42)."},
        {"net", "NET", "The net for --filters net, and for the unit of scores from PGN or a text set."},
        {"json", "", "Print the counts and losses as JSON."},
    });
    command.add_flags(data::label_flags());
    command.add_flags(entry_selection_flags());
    for (const data::FamilyData* family : all_family_data()) {
        command.add_flags(family->conversion_flags());
    }
    return command;
}

}  // namespace plyline
