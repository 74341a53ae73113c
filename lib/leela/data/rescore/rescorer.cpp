#include "leela/data/rescore/rescorer.h"

#include <algorithm>
#include <bit>

#include "chess/move_generation.h"
#include "core/checksum.h"
#include "datagen/label/labelling_pass.h"
#include "leela/data/convert/entries.h"
#include "leela/data/rescore/game_spool.h"
#include "leela/data/rescore/outcomes.h"

namespace plyline::leela {
namespace {

constexpr size_t kRecordsInPiece = 1024;

bool leads_to(const chess::Position& position, const chess::Position& next) {
    return position.side_to_move() != next.side_to_move() &&
           std::ranges::any_of(legal_moves(position), [&](chess::Move move) {
               return position.after(move).board() == next.board();
           });
}

void store_outcomes(std::span<const RecordTail> tails, PackedGame& game, datagen::LabelCounts& counts) {
    const auto plies_bits = [](const RecordTail& tail) { return std::bit_cast<uint32_t>(tail.plies_left); };
    for (size_t index = 0; index < tails.size(); ++index) {
        const PackedRecord record = game.records[index];
        const RecordTail before = record.tail();
        game.set_outcome(index, tails[index]);
        const RecordTail after = record.tail();
        counts.changed_results +=
            after.result_q != before.result_q || after.result_d != before.result_d ? 1 : 0;
        counts.changed_plies_left += plies_bits(after) != plies_bits(before) ? 1 : 0;
    }
}

// Some converters put many games in one chunk.
void rescore_chunk(InputChunk& chunk, const OutcomeSettings& settings, datagen::LabelCounts& counts) {
    const std::vector<chess::Position> positions = positions_of(chunk);
    std::vector<RecordTail> tails(positions.size());
    std::ranges::transform(chunk.game.records, tails.begin(), &PackedRecord::tail);
    size_t start = 0;
    for (size_t end = 1; end <= positions.size(); ++end) {
        if (end == positions.size() || !leads_to(positions[end - 1], positions[end])) {
            correct_outcomes(std::span(positions).subspan(start, end - start),
                             std::span(tails).subspan(start, end - start), settings, counts);
            start = end;
        }
    }
    store_outcomes(tails, chunk.game, counts);
}

bool changes_outcomes(const OutcomeSettings& settings) {
    return settings.tables != nullptr || settings.deblunder;
}

datagen::LabelledPiece rescore_piece(std::vector<InputChunk>& chunks, const OutcomeSettings& settings,
                                     const ChunkTeaching& teaching, const GameSink& sink) {
    datagen::LabelledPiece piece;
    if (changes_outcomes(settings)) {
        for (InputChunk& chunk : chunks) {
            rescore_chunk(chunk, settings, piece.counts);
        }
    }
    if (teaching.label) {
        teaching.label(chunks, piece.counts);
    }
    for (const InputChunk& chunk : chunks) {
        spool_game(chunk.game, sink, piece.bytes);
        piece.positions += chunk.positions();
    }
    return piece;
}

OutcomeSettings read_outcome_settings(const datagen::LabelRequest& request, const ChunkTeaching& teaching,
                                      const Options& options) {
    constexpr double kWidestGap = 2;  // From a win to a loss.
    OutcomeSettings settings = {request.tables};
    if (options.is_on("deblunder") || options.given("deblunder-threshold") ||
        options.given("deblunder-width")) {
        DeblunderSettings& deblunder = settings.deblunder.emplace();
        deblunder.threshold =
            options.real("deblunder-threshold", 0, kWidestGap).value_or(deblunder.threshold);
        deblunder.width = options.real("deblunder-width", 0, 2 * deblunder.threshold)
                              .value_or(std::min(deblunder.width, 2 * deblunder.threshold));
    }
    if (!changes_outcomes(settings) && !teaching.label) {
        throw UsageError("there is nothing to do: give --teacher, --syzygy or --deblunder");
    }
    if (changes_outcomes(settings) && !teaching.keeps_results) {
        throw UsageError(
            "--syzygy and --deblunder correct results, which a teacher replaces; give --keep-results");
    }
    return settings;
}

uint64_t fingerprint_of(const datagen::LabelRequest& request, const OutcomeSettings& settings,
                        const ChunkTeaching& teaching) {
    const DeblunderSettings deblunder = settings.deblunder.value_or(DeblunderSettings());
    return teaching.fingerprint ^
           checksum(fmt::format("leela {} {} {} {} {}", request.files.output_format,
                                request.tables_fingerprint(), settings.deblunder.has_value(),
                                deblunder.threshold, deblunder.width));
}

datagen::LabelReport rescore(const datagen::LabelRequest& request, const Options& options, Log& log) {
    return rescore_chunks(request, {}, options, log);
}

}  // namespace

uint64_t InputChunk::key() const {
    return checksum(game.bytes);
}

std::vector<chess::Position> positions_of(const InputChunk& chunk) {
    std::vector<chess::Position> positions;
    for (const PackedRecord record : chunk.game.records) {
        const std::optional<chess::Position> position = position_of(record);
        if (!position) {
            throw Error("{}: record {}: its planes are not a legal position", chunk.source,
                        positions.size() + 1);
        }
        positions.push_back(*position);
    }
    return positions;
}

datagen::LabelReport rescore_chunks(const datagen::LabelRequest& request, const ChunkTeaching& teaching,
                                    const Options& options, Log& log) {
    const OutcomeSettings settings = read_outcome_settings(request, teaching, options);
    const std::string& path = request.files.output;
    datagen::refuse_stream_of_records(path);
    Log silent;
    StoredGames games(request.files.inputs, options.is_on("skip-damaged"), silent);
    datagen::PartialOutput output(path, fingerprint_of(request, settings, teaching), log);
    const std::unique_ptr<GameSink> sink = create_game_sink(path, request.files.output_format);
    const auto next_chunk = [&]() -> std::optional<InputChunk> {
        const PackedGame* game = games.next();
        if (!game) {
            return std::nullopt;
        }
        InputChunk chunk = {*game, games.where()};
        chunk.game.find_records();
        return chunk;
    };
    const auto label = [&](std::vector<InputChunk>& chunks) {
        return rescore_piece(chunks, settings, teaching, *sink);
    };
    datagen::LabellingPass<InputChunk> pass = {request.threads, kRecordsInPiece, next_chunk,
                                               [&] { return label; }};
    pass.run(output);
    if (output.place().games == 0) {
        games.inventory().refuse_as_empty(games.mishaps());
    }

    write_spooled_games(output.path(), *sink, log);
    datagen::LabelReport report = output.report();
    output.remove();
    for (const std::string& note : games.notes()) {
        report.warnings.push_back(fmt::format("{}: {}", games.inventory().name(), note));
    }
    return report;
}

const datagen::RecordRescorer& rescorer() {
    static const datagen::RecordRescorer instance = {
        {{"deblunder", "", "leela: before a blunder, take the outcome that the search expected."},
         {"deblunder-threshold", "X", "How far below the best move's q is a blunder (default 0.1)."},
         {"deblunder-width", "X", "The width of the ramp around that threshold (default 0.06)."}},
        rescore};
    return instance;
}

}  // namespace plyline::leela
