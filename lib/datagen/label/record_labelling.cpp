#include "datagen/label/record_labelling.h"

#include "datagen/label/input_game.h"
#include "datagen/label/labelling_pass.h"
#include "datagen/taught_games.h"

namespace plyline::datagen {
namespace {

LabelledPiece label_piece(std::vector<InputGame>& games, Teachers& teachers, const RecordWriter& writer) {
    std::vector<GameEntries> entries;
    entries.reserve(games.size());
    for (InputGame& game : games) {
        entries.push_back(std::move(game.entries));
    }
    LabelledPiece piece;
    for (const TaughtGame& game : teach_games(teachers, std::move(entries), games.front().number)) {
        writer.spool(game, piece.bytes);
        piece.positions += game.entries.size();
        for (size_t index = 0; index < game.entries.size(); ++index) {
            const chess::Move move = game.entries[index].move;
            piece.counts.compared += move.is_none() ? 0 : 1;
            piece.counts.agreed += move == game.verdicts[index].policy.front().move ? 1 : 0;
        }
    }
    piece.counts.scored = piece.positions;
    return piece;
}

}  // namespace

LabelReport label_as_records(const LabelRequest& request, Teachers& teachers,
                             const data::InputOpener& opener) {
    constexpr size_t kBatchesInPiece = 4;
    const PolicyTeacher& teacher = *teachers.settings().policy;
    const std::string& path = request.files.output;
    refuse_stream_of_records(path);
    const std::unique_ptr<RecordWriter> writer =
        teacher.create_writer(path, request.files.output_format, opener.options);
    NumberedGames inputs(request.files, opener);
    PartialOutput output(path, random_key(teachers.fingerprint(), writer->fingerprint()), opener.log);
    const auto label = [&](std::vector<InputGame>& games) { return label_piece(games, teachers, *writer); };
    LabellingPass<InputGame> pass = {.threads = request.threads,
                                     .positions_in_piece = kBatchesInPiece * teacher.batch_size(),
                                     .next_game = [&] { return inputs.next(); },
                                     .make_labeller = [&] { return label; },
                                     .call_off = [&] { teachers.call_off(); }};
    pass.run(output);

    LabelReport report = output.report();
    if (report.positions == 0) {
        throw Error("{}: it would be empty: no position has a legal move", path);
    }
    writer->write_spooled(output.path(), opener.log);
    output.remove();
    inputs.add_notes(report.warnings);
    return report;
}

}  // namespace plyline::datagen
