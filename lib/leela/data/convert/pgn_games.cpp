#include "leela/data/convert/pgn_games.h"

#include <algorithm>
#include <limits>

#include "chess/move_generation.h"
#include "chess/pgn_reader.h"
#include "chess/pgn_replay.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "core/tally.h"
#include "data/cut_short.h"

namespace plyline::leela {
namespace {

using chess::PgnFault;
using chess::PgnResult;

constexpr RecordLayout kWrittenLayout = {6};

// With no search behind the game, every value is its result. `result` is for the mover.
RecordTail played_tail(const InputPlanes& planes, uint16_t played, float result, size_t plies_left) {
    const PlaneScalars& scalars = planes.scalars;
    RecordTail tail = {.castling = scalars.castling,
                       .mover_or_en_passant = static_cast<uint8_t>(scalars.is_black_to_move),
                       .rule50 = static_cast<uint8_t>(std::min<int>(scalars.rule50, UINT8_MAX)),
                       .visits = 1,
                       .played_index = played,
                       .best_index = played};
    if (is_canonical(scalars.format)) {
        tail.mover_or_en_passant = scalars.en_passant_mask;
        tail.flags = static_cast<uint8_t>(planes.transform.steps |
                                          (scalars.is_black_to_move ? RecordTail::kBlackToMove : 0));
    }
    tail.result_q = tail.root_q = tail.best_q = tail.played_q = result;
    tail.result_d = tail.root_d = tail.best_d = tail.played_d = result == 0 ? 1 : 0;
    tail.plies_left = tail.root_m = tail.best_m = tail.played_m =
        played == kPolicySize ? std::numeric_limits<float>::quiet_NaN() : static_cast<float>(plies_left);
    tail.orig_q = tail.orig_d = tail.orig_m = std::numeric_limits<float>::quiet_NaN();
    return tail;
}

// Without a move, the policy is 0 for every legal one, so that nothing is learnt from it, and nothing is
// known of the plies left. False if the position has more moves than a batch has room for, as only a composed
// one can.
bool write_played_record(const History& history, chess::Move move, InputFormat format, PgnResult result,
                         size_t plies_left, std::byte* record) {
    const chess::Color mover = history.position().side_to_move();
    const InputPlanes planes = history.planes(format, HistoryFill::no);
    const chess::MoveList legal = legal_moves(history.position());
    const uint16_t played =
        move.is_none() ? uint16_t{kPolicySize} : policy_index(move, mover, planes.transform);
    std::array<float, kPolicySize> policy;
    policy.fill(-1);
    for (const chess::Move other : legal) {
        policy[policy_index(other, mover, planes.transform)] = 0;
    }
    if (!move.is_none()) {
        policy[played] = 1;
    }

    std::array<uint64_t, kHistoryPlanes> stored_planes;
    std::ranges::transform(std::span(planes.bits).first<kHistoryPlanes>(), stored_planes.begin(),
                           reverse_files);
    float for_mover = 0;
    if (result == PgnResult::white_won || result == PgnResult::black_won) {
        for_mover = (result == PgnResult::white_won) == (mover == chess::Color::white) ? 1 : -1;
    }
    store_little(record, kWrittenLayout.version);
    store_little(record + sizeof(uint32_t), static_cast<uint32_t>(format));
    store_little(record + kWrittenLayout.policy_offset(), policy);
    store_little(record + kWrittenLayout.planes_offset(), stored_planes);
    store_little(record + kWrittenLayout.tail_offset(), played_tail(planes, played, for_mover, plies_left));
    return legal.size() <= kMostMoves;
}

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
        chunk_.clear();
        for (size_t ply = 0; ply < std::max<size_t>(line.moves.size(), 1); ++ply) {
            const chess::Move move = line.moves.empty() ? chess::Move() : line.moves[ply].move;
            if (choice.has_side[index_of(history.position().side_to_move())]) {
                const size_t offset = chunk_.size();
                chunk_.resize(offset + kWrittenLayout.bytes());
                if (!write_played_record(history, move, settings_.format,
                                         text.result().value_or(PgnResult::unfinished),
                                         line.moves.size() - ply, &chunk_[offset])) {
                    return "with an impossible position";
                }
            }
            if (!move.is_none()) {
                history.play(move);
            }
        }
        if (chunk_.empty()) {
            return "without a move by the player";
        }
        game_.name = fmt::format("training.{}.gz", text.number);
        game_.pack(Chunk(chunk_, reader_.name()), reader_.name());
        return "";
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
    std::vector<std::byte> chunk_;
    PackedGame game_;
};

}  // namespace

std::unique_ptr<GameSource> open_pgn_games(ByteReader bytes, const PgnRecordSettings& settings,
                                           GameSelector& selector, Log& log) {
    return std::make_unique<PgnGames>(std::move(bytes), settings, selector, log);
}

}  // namespace plyline::leela
