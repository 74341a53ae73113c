#include <fmt/ranges.h>

#include "commands/commands.h"
#include "data/entry_inputs.h"
#include "families/families.h"

namespace plyline {

Command chunk_convert_command() {
    Command command = {
        .name = "chunk-convert",
        .summary =
            "Converts training data from any format to any other, and sets games aside for validation.",
        .usage = "[FLAGS] IN... -o OUT",
        .example = "chunk-convert a.plain b.bin -o train.binpack --validation-output held-out.binpack",
        .flags = {
            {"output", "FILE", "Where to write; - is standard output.", {"o"}},
            {"input-format", "NAME",
             fmt::format("One of {} (default: by name or content).",
                         fmt::join(data::all_format_names(all_family_data()), ", "))},
            {"output-format", "NAME", "The same for the outputs (default: by name)."},
            {"validation-output", "FILE", "Where to write the games set aside for validation."},
            {"validation-share", "X", "The share of the games to set aside, between 0 and 1 (default 0.05)."},
            {"seed", "N", "Chooses those games (default 42)."},
            {"drop-chess960-castling", "",
             "Drop Chess960 castling that the output cannot hold, rather than stop."},
            {"net", "NET", "Write the scores of PGN games in this net's unit (default: centipawns)."},
            {"pawn-score", "N", "The same by number: what one pawn is written as."},
            {"keep-forfeits", "", "Use PGN games lost on time, by a crash or by an illegal move."},
            {"keep-unfinished", "", "Use PGN games that have no result, as draws."},
            {"json", "", "Print the counts and losses as JSON."},
        }};
    for (const data::FamilyData* family : all_family_data()) {
        command.add_flags(family->conversion_flags());
    }
    return command;
}

}  // namespace plyline
