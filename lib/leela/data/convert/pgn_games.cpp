#include "leela/data/convert/pgn_games.h"

#include <algorithm>

#include "chess/move_generation.h"
#include "chess/pgn_reader.h"
#include "chess/pgn_replay.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "core/tally.h"
#include "data/cut_short.h"
#include "leela/data/convert/played_record.h"

namespace plyline::leela {
namespace {

using chess::PgnFault;
using chess::PgnResult;

class PgnGames final : public GameSource {
public:
    PgnGames(ByteReader bytes, const PgnRecordSettings& settings, GameSelector& selector, Log& log)
        : reader_(std::move(bytes)), settings_(settings), selector_(selector), log_(log) {}

    const PackedGame* next() override {
        while (const chess::PgnGame* text = cut_.read([&] { return reader_.next(); })) {
            throw_if_stopped();
            log_.progress(fmt::format("{}: {} games", reader_.name(), format_count(text->number)));
            std::string detail;
            const std::string_view reason = take(*text, detail);
            if (reason.empty()) {
                return &game_;
            }
            skipped_.add(reason, [&] {
                return fmt::format("game {} (line {}){}{}", text->number, text->line,
                                   detail.empty() ? "" : ": ", detail);
            });
        }
        return nullptr;
    }

    std::vector<std::string> notes() const override {
        std::vector<std::string> lines = skipped_.lines("game");
        for (std::string& line : lines) {
            line.insert(0, "skipped ");
        }
        std::ranges::copy(cut_.notes(), std::back_inserter(lines));
        return lines;
    }

private:
    // Makes `game_`, or says why not.
    std::string_view take(const chess::PgnGame& text, std::string& detail) {
        const GameChoice choice = selector_.choose(text.tags);
        if (!choice.refusal.empty()) {
            return choice.refusal;
        }
        const chess::PgnMainLine line = replay_main_line(text);
        detail = line.fault_text;
        if (const std::string_view reason = flaw_of(text, line); !reason.empty()) {
            return reason;
        }
        History history(line.start);
        game_.clear();
        for (size_t ply = 0; ply < std::max<size_t>(line.moves.size(), 1); ++ply) {
            const chess::Move move = line.moves.empty() ? chess::Move() : line.moves[ply].move;
            if (choice.has_side[index_of(history.position().side_to_move())]) {
                if (!write_played_record(history, move, settings_.format,
                                         text.result().value_or(PgnResult::unfinished),
                                         line.moves.size() - ply, record_.data())) {
                    return "with an impossible position";
                }
                game_.add(Chunk(record_, reader_.name()), reader_.name());
            }
            if (!move.is_none()) {
                history.play(move);
            }
        }
        if (game_.bytes.empty()) {
            return "without a move by the player";
        }
        game_.name = fmt::format("training.{}.gz", text.number);
        game_.find_records();
        return selector_.refuse_if_repeated(text.tags, game_.key) ? "seen before" : "";
    }

    // Plies left are counted from the end, so a game that breaks off is of no use.
    std::string_view flaw_of(const chess::PgnGame& text, const chess::PgnMainLine& line) const {
        if (line.fault == PgnFault::other_variant) {
            return "of another variant";
        }
        if (line.fault != PgnFault::none || !text.final_token) {
            return "truncated, damaged or illegal";
        }
        // From the usual start it is a bye or a forfeit, and says nothing of the position.
        if (line.moves.empty() && (line.start == chess::Position::start() || !has_legal_move(line.start))) {
            return "without moves";
        }
        if (line.moves.size() > kLargestChunkBytes / kWrittenLayout.bytes()) {
            return "too long for a chunk";
        }
        if (text.result().value_or(PgnResult::unfinished) == PgnResult::unfinished) {
            return settings_.keeps_unfinished ? "" : "unfinished";
        }
        return text.has_conflicting_results() ? "with conflicting results" : "";
    }

    chess::PgnReader reader_;
    PgnRecordSettings settings_;
    GameSelector& selector_;
    Log& log_;
    Tally skipped_;
    data::CutShort cut_;
    // One at a time, which stays in the first-level cache.
    std::array<std::byte, kWrittenLayout.bytes()> record_;
    PackedGame game_;
};

}  // namespace

std::unique_ptr<GameSource> open_pgn_games(ByteReader bytes, const PgnRecordSettings& settings,
                                           GameSelector& selector, Log& log) {
    return std::make_unique<PgnGames>(std::move(bytes), settings, selector, log);
}

}  // namespace plyline::leela
