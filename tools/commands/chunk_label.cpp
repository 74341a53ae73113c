#include "commands/chunk_label.h"

#include "commands/chunk_convert.h"
#include "commands/teacher_flags.h"
#include "data/label_flags.h"
#include "datagen/label/labelling.h"
#include "families/families.h"

namespace plyline {

std::vector<Flag> score_flags() {
    std::vector<Flag> flags = teacher_score_flags();
    flags.insert(
        flags.end(),
        {{"blend", "X", "The teacher's share of a new score; the rest is the old one (default 1)."},
         {"rescale", "X", "Multiply the old scores by this."},
         {"score-unscored", "", "Also score the positions that are marked as not to be trained on."}});
    return flags;
}

Command chunk_label_command() {
    Command command = {
        .name = "chunk-label",
        .summary = "give training data new scores or results, from a net, an engine or tablebases",
        .usage = "[FLAGS] IN... -o OUT",
        .example =
            "chunk-label games.binpack --teacher big.nnue --net chess768 -o labelled.bf\n"
            "chunk-label games.pgn --teacher maia-1900.pb.gz -o taught.chunkpack\n"
            "chunk-label training.tar --syzygy tables --deblunder -o rescored.tar",
        .flags = conversion_file_flags()};
    command.add_flags({
        {"syzygy", "DIR", "Correct results by the Syzygy tables there; colons separate several."},
        {"threads", "N", "How many threads label (default: one for each core)."},
        {"skip-damaged", "", "leela: skip damaged chunks and count them, rather than stop."},
        {"json", "", "Print the counts and warnings as JSON."},
    });
    command.add_flags(teacher_net_flags());
    command.add_flags(score_flags());
    command.add_flags(data::label_flags());
    for (const Family& family : all_families()) {
        if (family.rescorer) {
            command.add_flags(family.rescorer->flags);
        }
    }
    return command;
}

}  // namespace plyline
