// PGN with evaluations in its comments, read as training data.

#include <algorithm>

#include <fmt/ranges.h>

#include "chess/move_generation.h"
#include "chess/pgn_forfeit.h"
#include "chess/pgn_reader.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "core/tally.h"
#include "data/cut_short.h"
#include "data/format.h"
#include "data/pgn_side.h"

namespace plyline::data {
namespace {

using chess::PgnFault;
using chess::PgnResult;

// Between people the clock is part of the game, so an analysed game that is lost on time is no forfeit.
bool is_forfeit(const chess::PgnGame& game, const chess::PgnMainLine& line, bool is_analysis) {
    const chess::Forfeit forfeit = chess::find_forfeit(game.tags, line.moves.back().comment);
    return forfeit == chess::Forfeit::other || (forfeit == chess::Forfeit::on_time && !is_analysis);
}

bool contradicts_mate(const chess::Position& end, PgnResult result) {
    const PgnResult by_mate =
        end.side_to_move() == chess::Color::white ? PgnResult::black_won : PgnResult::white_won;
    return result != by_mate && end.in_check() && !chess::has_legal_move(end);
}

bool has_score(const PgnScores& scores) {
    return std::ranges::any_of(scores.by_ply, [](const auto& score) { return score.has_value(); });
}

// A usable game, which waits for those after it to show whose view its scores take.
struct ScoredGame {
    std::string where;
    chess::Position start;
    std::vector<chess::Move> moves;
    PgnScores scores;
    int whites_result = 0;
    LabelSet labels = LabelSet::both;
};

class PgnEntryReader final : public EntryReader {
public:
    PgnEntryReader(ByteReader bytes, const LabelSettings& settings)
        : games_(std::move(bytes)), settings_(settings) {}

    bool read(Entry& entry) override {
        while (taken_ == entries_.size()) {
            entries_.clear();
            taken_ = 0;
            if (next_game_ == waiting_.size() && !read_ahead()) {
                refuse_if_barren();
                return false;
            }
            label_game(waiting_[next_game_], evidence_[next_game_]);
            ++next_game_;
        }
        entry = entries_[taken_++];
        return true;
    }

    std::vector<std::string> notes() const override {
        std::vector<std::string> notes = cut_.notes();
        for (const std::string& line : skipped_.lines("game")) {
            notes.push_back("skipped " + line);
        }
        for (const std::string& line : shortened_.lines("game")) {
            notes.push_back("used only the start of " + line);
        }
        if (trimmed_ > 0) {
            notes.push_back(
                fmt::format("skipped {} book or unscored positions at the starts and ends of games",
                            format_count(trimmed_)));
        }
        if (unscored_ > 0) {
            notes.push_back(
                fmt::format("{} positions within games have no evaluation and are marked as unscored",
                            format_count(unscored_)));
        }
        if (!settings_.pawn_score) {
            notes.emplace_back(kUnscaledNote);
        }
        return notes;
    }

private:
    void refuse_if_barren() const {
        if (!has_used_a_game_) {
            const std::vector<std::string> reasons = skipped_.lines("game");
            throw Error("{}: no game gives a position: {}", games_.name(),
                        reasons.empty() ? "it holds none" : fmt::format("{}", fmt::join(reasons, "; ")));
        }
    }

    // False if no usable game is left.
    bool read_ahead() {
        constexpr size_t kPliesAhead = 50'000;
        waiting_.clear();
        evidence_.clear();
        next_game_ = 0;
        for (plies_waiting_ = 0; plies_waiting_ < kPliesAhead && waiting_.size() < kPliesAhead / 50;) {
            throw_if_stopped();
            const chess::PgnGame* game = cut_.read([&] { return games_.next(); });
            if (!game) {
                break;
            }
            take_game(*game);
        }
        judge_.consider(evidence_);
        return !waiting_.empty();
    }

    void take_game(const chess::PgnGame& game) {
        const auto where = [&](std::string_view detail) {
            return fmt::format("game {} (line {}){}{}", game.number, game.line, detail.empty() ? "" : ": ",
                               detail);
        };
        // Most games of a large database have none, and need not be replayed.
        if (!settings_.keeps_unevaluated && game.movetext.find_first_of("{;") == std::string::npos) {
            skipped_.add("without evaluations", [&] { return where(""); });
            return;
        }
        const chess::PgnMainLine line = replay_main_line(game);
        PgnScores scores = settings_.ignores_scores ? PgnScores() : read_pgn_scores(line, usual_comma_);
        usual_comma_ = scores.comma == EvalComma::absent ? usual_comma_ : scores.comma;
        if (const std::string_view reason = reason_to_skip(game, line, scores); !reason.empty()) {
            skipped_.add(reason, [&] { return where(line.fault_text); });
            return;
        }
        if (line.fault != PgnFault::none) {
            shortened_.add("with a move that cannot be played", [&] { return where(line.fault_text); });
        }
        const int whites_result = static_cast<int>(game.result() == PgnResult::white_won) -
                                  static_cast<int>(game.result() == PgnResult::black_won);
        evidence_.push_back(SideEvidence::of(game.tags, line, scores, whites_result));
        std::vector<chess::Move> moves(line.moves.size());
        std::ranges::transform(line.moves, moves.begin(), &chess::PgnMove::move);
        const bool is_finished = game.result().value_or(PgnResult::unfinished) != PgnResult::unfinished;
        plies_waiting_ += moves.size();
        waiting_.push_back({where(""), line.start, std::move(moves), std::move(scores), whites_result,
                            is_finished ? LabelSet::both : LabelSet::score_only});
    }

    std::string_view reason_to_skip(const chess::PgnGame& game, const chess::PgnMainLine& line,
                                    const PgnScores& scores) const {
        if (line.fault == PgnFault::other_variant) {
            return "of another variant";
        }
        if (line.fault == PgnFault::bad_fen) {
            return "with a bad FEN";
        }
        if (line.fault == PgnFault::damaged_text || !game.final_token) {
            return "truncated or damaged";
        }
        if (scores.comma == EvalComma::unclear) {
            return "where the comma of [%eval] could be a decimal one or come before a depth";
        }
        const PgnResult result = game.result().value_or(PgnResult::unfinished);
        if (settings_.ignores_scores && line.moves.empty()) {
            return "without moves";
        }
        if (!has_score(scores) && !settings_.ignores_scores &&
            (!settings_.keeps_unevaluated || line.moves.empty() || result == PgnResult::unfinished)) {
            return "without evaluations";
        }
        if (result == PgnResult::unfinished) {
            return settings_.keeps_unfinished ? "" : "unfinished";
        }
        if (game.has_conflicting_results() || contradicts_mate(line.end, result)) {
            return "with conflicting results";
        }
        return !settings_.keeps_forfeits && is_forfeit(game, line, scores.is_analysis) ? "forfeited" : "";
    }

    void label_game(const ScoredGame& game, const SideEvidence& evidence) {
        if (!has_score(game.scores)) {
            label_by_result(game);
            has_used_a_game_ = true;
        } else if (const std::optional<ScoreSide> side =
                       settings_.side ? settings_.side : judge_.side_of(evidence)) {
            label_positions(game,
                            side == ScoreSide::white ? game.scores.by_ply_if_whites : game.scores.by_ply);
            has_used_a_game_ = true;
        } else if (judge_.are_mixed()) {
            skipped_.add("too level to tell whose view its scores take, among games of both kinds",
                         [&] { return game.where; });
        } else {
            throw Error(
                "{}: {}: nothing shows whether its scores are the mover's or White's; give --score-side "
                "mover or --score-side white",
                games_.name(), game.where);
        }
    }

    void add_entry(const ScoredGame& game, const chess::Position& position, chess::Move move, int16_t score,
                   LabelSet labels) {
        const int view = position.side_to_move() == chess::Color::white ? 1 : -1;
        entries_.push_back({position, move, score,
                            static_cast<uint16_t>(std::min(position.ply(), UINT16_MAX)),
                            static_cast<int8_t>(view * game.whites_result), labels});
    }

    void label_by_result(const ScoredGame& game) {
        chess::Position position = game.start;
        for (const chess::Move move : game.moves) {
            if (game.labels == LabelSet::score_only) {
                add_entry(game, position, move, kNoScore, game.labels);
            } else {
                add_entry(game, position, move, 0, LabelSet::result_only);
            }
            position.play(move);
        }
    }

    // From the first scored position to the last. Those between stay, so that the game remains one game.
    void label_positions(const ScoredGame& game, const PgnScores::ByPly& scores) {
        size_t end = scores.size();
        while (!scores[end - 1]) {
            --end;
        }
        chess::Position position = game.start;
        for (size_t ply = 0; ply < end; ++ply) {
            const chess::Move move = ply < game.moves.size() ? game.moves[ply] : chess::Move();
            if (scores[ply] || !entries_.empty()) {
                add_entry(game, position, move,
                          scores[ply] ? scores[ply]->stored(settings_.pawn_score.value_or(100)) : kNoScore,
                          game.labels);
                unscored_ += scores[ply] ? 0 : 1;
            }
            if (!move.is_none()) {
                position.play(move);
            }
        }
        trimmed_ += std::max(end, game.moves.size()) - entries_.size();
    }

    chess::PgnReader games_;
    LabelSettings settings_;
    std::vector<ScoredGame> waiting_;
    std::vector<SideEvidence> evidence_;  // Of each of those.
    size_t plies_waiting_ = 0;
    size_t next_game_ = 0;
    SideJudge judge_;
    EvalComma usual_comma_ = EvalComma::unclear;
    std::vector<Entry> entries_;  // Of the current game.
    size_t taken_ = 0;
    bool has_used_a_game_ = false;
    CutShort cut_;
    Tally skipped_;
    Tally shortened_;
    uint64_t trimmed_ = 0;
    uint64_t unscored_ = 0;
};

std::unique_ptr<EntryReader> open_pgn(ByteReader bytes, const LabelSettings& settings) {
    return std::make_unique<PgnEntryReader>(std::move(bytes), settings);
}

}  // namespace

Format pgn_format() {
    return {
        .name = "pgn",
        .extensions = {".pgn", ".txt"},
        .has_chess960_castling = true,
        .recognises = [](std::span<const std::byte> start) { return chess::starts_like_pgn(as_text(start)); },
        .open_reader = [](ByteReader bytes) { return open_pgn(std::move(bytes), {}); },
        .open_labeller = open_pgn};
}

}  // namespace plyline::data
