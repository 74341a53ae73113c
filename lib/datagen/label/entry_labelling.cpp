#include "datagen/label/entry_labelling.h"

#include <algorithm>

#include "core/checksum.h"
#include "core/numbers.h"
#include "datagen/entry_encoder.h"
#include "datagen/label/input_game.h"
#include "datagen/label/labelling_pass.h"
#include "datagen/label/table_results.h"

namespace plyline::datagen {
namespace {

// Few enough that the entries leave the second-level cache to the net, or a game or so of searches.
size_t positions_in_piece(const Teachers* teachers) {
    constexpr size_t kStaticPositions = 2048;
    constexpr size_t kSearchedPositions = 128;
    constexpr size_t kBatchedPositions = 1024;
    if (teachers != nullptr && teachers->settings().has_limit()) {
        return kSearchedPositions;
    }
    return teachers == nullptr || teachers->has_static_values() ? kStaticPositions : kBatchedPositions;
}

void check_teacher(const Teachers& teachers) {
    const TeacherSettings& settings = teachers.settings();
    if (!settings.has_limit() && !teachers.has_static_values() &&
        !(settings.net && settings.net->make_batch_evaluator(settings.net_options))) {
        throw UsageError("this teacher gives scores only by a search: give --nodes, --soft-nodes or --depth");
    }
}

uint64_t fingerprint_of(const LabelRequest& request, const EntryLabelling& labelling,
                        const data::Format& format) {
    const ScoreSettings& scores = labelling.scores;
    return checksum(fmt::format("entries {} {} {} {} {} {} {}", format.name,
                                labelling.teachers ? labelling.teachers->fingerprint() : 0,
                                request.tables_fingerprint(), scores.mix.teacher_share, scores.mix.old_factor,
                                scores.scores_unscored, labelling.drops_chess960_castling));
}

// For one thread.
class PieceLabeller {
public:
    PieceLabeller(const LabelRequest& request, const EntryLabelling& labelling, const EntryEncoder& encoder)
        : request_(request), mix_(labelling.scores.mix), encoder_(encoder) {
        if (labelling.teachers) {
            scorer_ = std::make_shared<GameScorer>(*labelling.teachers, labelling.scores);
        }
    }

    LabelledPiece operator()(std::vector<InputGame>& games) const {
        LabelCounts counts;
        std::vector<GameEntries> labelled;
        for (InputGame& game : games) {
            if (request_.tables) {
                correct_results(*request_.tables, game.entries, counts);
            }
            score(game);
            labelled.push_back(std::move(game.entries));
        }
        if (scorer_) {
            counts.add(scorer_->finish());
        }
        EncodedPiece piece = encoder_.encode(labelled);
        return {std::move(piece.bytes), piece.positions, counts, std::move(piece.losses)};
    }

private:
    void score(InputGame& game) const {
        if (!scorer_) {
            for (data::Entry& entry : game.entries) {
                entry.score = mix_.rescaled(entry.score);
            }
            return;
        }
        try {
            scorer_->score(game.entries);
        } catch (const match::EngineFault& fault) {
            throw Error("{}: the game from record {}: the engine failed twice: {}",
                        request_.files.inputs[game.input], format_count(game.first_record), fault.what());
        }
    }

    const LabelRequest& request_;
    ScoreMix mix_;
    const EntryEncoder& encoder_;
    std::shared_ptr<GameScorer> scorer_;  // Shared only because a std::function must be copyable.
};

}  // namespace

LabelReport label_entries(const LabelRequest& request, const EntryLabelling& labelling,
                          const data::InputOpener& opener) {
    Teachers* const teachers = labelling.teachers;
    if (teachers) {
        check_teacher(*teachers);
    }
    const std::string& path = request.files.output;
    const data::Format& format = data::output_format(path, data::find_format(request.files.output_format));
    const EntryEncoder encoder = {path, &format, labelling.drops_chess960_castling};
    NumberedGames inputs(request.files, opener);
    PartialOutput output(path, fingerprint_of(request, labelling, format), opener.log);
    LabellingPass<InputGame> pass = {
        .threads = request.threads,
        .positions_in_piece = positions_in_piece(teachers),
        .next_game = [&] { return inputs.next(); },
        .make_labeller = [&] { return PieceLabeller(request, labelling, encoder); },
        .call_off =
            [&] {
                if (teachers) {
                    teachers->call_off();
                }
            }};
    pass.run(output);

    LabelReport report = output.report();
    if (report.counts.unanswered > 0 && report.counts.scored + report.resumed_positions == 0) {
        output.remove();
        throw Error("the engine gave no score for any position; it must print \"info ... score\"");
    }
    if (report.positions == 0) {
        throw Error("{}: it would be empty: its format can hold none of the positions", path);
    }
    inputs.add_notes(report.warnings);
    output.become_output();
    return report;
}

}  // namespace plyline::datagen
