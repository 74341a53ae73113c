#include "datagen/label/entry_labelling.h"

#include <algorithm>
#include <bit>

#include "core/checksum.h"
#include "core/numbers.h"
#include "data/convert/input_games.h"
#include "datagen/entry_encoder.h"
#include "datagen/label/labelling_pass.h"
#include "datagen/label/table_results.h"

namespace plyline::datagen {
namespace {

struct InputGame : data::SourcedGame {
    size_t positions() const { return entries.size(); }

    uint64_t key() const {
        uint64_t key = 0;
        for (const data::Entry& entry : entries) {
            const auto labels = std::bit_cast<uint64_t>(
                std::array{entry.move.bits(), static_cast<uint16_t>(entry.score), entry.ply,
                           static_cast<uint16_t>(4 * entry.result + static_cast<int>(entry.labels))});
            key = random_key(key ^ entry.position.key(), labels + entry.position.halfmove_clock());
        }
        return key;
    }
};

// Few enough that the entries leave the second-level cache to the net, or a game or so of searches.
size_t positions_in_piece(const Teachers* teachers) {
    constexpr size_t kStaticPositions = 2048;
    constexpr size_t kSlowPositions = 128;
    const bool is_fast =
        teachers == nullptr || (teachers->has_static_values() && !teachers->settings().has_limit());
    return is_fast ? kStaticPositions : kSlowPositions;
}

void check_teacher(const Teachers& teachers) {
    const TeacherSettings& settings = teachers.settings();
    if (!settings.has_limit() && !teachers.has_static_values() &&
        !(settings.net && settings.net->make_batch_evaluator({}))) {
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
    data::InputGames inputs(request.files, opener);
    PartialOutput output(path, fingerprint_of(request, labelling, format), opener.log);
    LabellingPass<InputGame> pass = {
        .threads = request.threads,
        .positions_in_piece = positions_in_piece(teachers),
        .next_game =
            [&] {
                InputGame game;
                return inputs.next(game) ? std::optional(std::move(game)) : std::nullopt;
            },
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
    for (const data::InputGames::Input& input : inputs.finish()) {
        for (const std::string& note : input.notes) {
            report.warnings.push_back(fmt::format("{}: {}", input.tally.name, note));
        }
    }
    output.become_output();
    return report;
}

}  // namespace plyline::datagen
