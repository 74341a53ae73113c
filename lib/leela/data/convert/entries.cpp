#include "leela/data/convert/entries.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/numbers.h"
#include "data/evaluation.h"

namespace plyline::leela {
namespace {

using chess::Bitboard;
using chess::Color;
using chess::PieceType;

constexpr size_t kPieceTypes = 6;

// Format 1 says only that there is a right. As in X-FEN, it is then the outermost rook's.
void add_castling(chess::Position& position, const PlaneScalars& scalars) {
    size_t next = 0;
    for (const Color color : {position.side_to_move(), opposite(position.side_to_move())}) {
        const Bitboard rooks = position.pieces(color, PieceType::rook) & chess::back_rank(color);
        const Bitboard queen_side = chess::squares_below(position.king(color));
        for (const Bitboard wing : {queen_side, ~queen_side}) {
            const uint8_t right = scalars.castling[next++];
            const Bitboard files = scalars.format == InputFormat::classical ? 0xFF : right;
            const Bitboard candidates = rooks & wing & (files | files << 56);
            if (right != 0 && candidates != 0) {
                position.add_castling_rook(
                    chess::lowest(wing == queen_side ? candidates : std::bit_floor(candidates)));
            }
        }
    }
}

// In the mover's frame: their pawn that has just made a double push, if any.
Bitboard double_pushed_pawn(std::span<const uint64_t> planes, const PlaneScalars& scalars,
                            Transform transform) {
    constexpr int kFifthRankShift = 32;
    if (is_canonical(scalars.format)) {
        return transform.undo(Bitboard{scalars.en_passant_mask} << kFifthRankShift);
    }
    const Bitboard now = planes[kPieceTypes];
    const Bitboard before = planes[kPlanesPerPosition + kPieceTypes];
    return (now & ~before) & (before & ~now) >> 16 & chess::rank_squares(4);
}

// The curve by which lc0 shows a value in centipawns.
int16_t score_of(PackedRecord record, double pawn_score) {
    constexpr double kScale = 90;
    constexpr double kSteepness = 1.5637541897;
    constexpr double kLargestScore = 30000;
    const double q = record.tail().best_q;
    if (record.layout().version < 4 || std::isnan(q)) {
        return data::kNoScore;
    }
    const double score = kScale * std::tan(kSteepness * std::clamp(q, -1.0, 1.0)) * pawn_score / 100;
    return static_cast<int16_t>(std::lround(std::clamp(score, -kLargestScore, kLargestScore)));
}

class ChunkEntryReader final : public data::EntryReader {
public:
    ChunkEntryReader(const std::string& path, std::optional<double> pawn_score, bool skips_damaged, Log& log)
        : games_({path}, skips_damaged, log), pawn_score_(pawn_score) {}

    bool read(data::Entry& entry) override {
        while (!game_ || taken_ == game_->records.size()) {
            game_ = games_.next();
            taken_ = 0;
            if (!game_) {
                return false;
            }
        }
        const PackedRecord record = game_->records[taken_++];
        const std::optional<chess::Position> position = position_of(record);
        if (!position) {
            throw Error("{}: record {}: its planes are not a legal position", games_.where(), taken_);
        }
        const RecordTail tail = record.tail();
        // A chunk of one player's moves lacks every second ply.
        const int step = ply_ % 2 == position->ply() % 2 ? 2 : 1;
        ply_ = taken_ == 1 ? position->ply() : ply_ + step;
        entry.position = *position;
        entry.position.set_fullmove_number(ply_ / 2 + 1);
        entry.ply = static_cast<uint16_t>(entry.position.ply());
        entry.move = move_of(record, *position).value_or(chess::Move());
        entry.score = (tail.flags & RecordTail::kDeleted) != 0 ? data::kNoScore
                                                               : score_of(record, pawn_score_.value_or(100));
        entry.result = static_cast<int8_t>(std::lround(tail.result_q));
        unscored_ += entry.score == data::kNoScore ? 1 : 0;
        return true;
    }

    std::vector<std::string> notes() const override {
        std::vector<std::string> lines = games_.notes();
        lines.emplace_back(
            "policies, draw chances and moves left are dropped, and plies count from a chunk's start");
        if (unscored_ > 0) {
            lines.push_back(
                fmt::format("{} records have no value or are marked for deletion, and are unscored",
                            format_count(unscored_)));
        }
        if (!pawn_score_) {
            lines.emplace_back(data::kUnscaledNote);
        }
        return lines;
    }

private:
    StoredGames games_;
    std::optional<double> pawn_score_;
    const PackedGame* game_ = nullptr;
    size_t taken_ = 0;
    int ply_ = 0;
    uint64_t unscored_ = 0;
};

}  // namespace

size_t chosen_move_index(PackedRecord record) {
    if (record.layout().version >= 6) {
        return record.tail().played_index;
    }
    const SparsePolicy policy = record.policy();
    const std::span shares(policy.shares.data(), policy.size);
    return shares.empty() ? kPolicySize : policy.moves[std::ranges::max_element(shares) - shares.begin()];
}

Transform transform_of(PackedRecord record) {
    return {static_cast<uint8_t>(is_canonical(record.format()) ? record.tail().flags & Transform::kAll : 0)};
}

std::optional<chess::Position> position_of(PackedRecord record) {
    std::array<uint64_t, kHistoryPlanes> planes;
    record.history(planes);
    const PlaneScalars scalars = record.tail().scalars(record.format());
    const Transform transform = transform_of(record);
    const Color mover = scalars.is_black_to_move ? Color::black : Color::white;
    chess::Position position;
    position.set_side_to_move(mover);
    for (size_t plane = 0; plane < 2 * kPieceTypes; ++plane) {
        const Bitboard squares = in_frame_of(mover, transform.undo(planes[plane]));
        if ((squares & position.occupied()) != 0) {
            return std::nullopt;
        }
        const chess::Piece piece = make_piece(plane < kPieceTypes ? mover : opposite(mover),
                                              static_cast<PieceType>(plane % kPieceTypes));
        for (const chess::Square square : chess::SquaresOf(squares)) {
            position.put(piece, square);
        }
    }
    if (position.defect()) {
        return std::nullopt;
    }
    add_castling(position, scalars);
    if (const Bitboard pawn = double_pushed_pawn(planes, scalars, transform); pawn << 8 != 0) {
        position.set_en_passant(in_frame_of(mover, chess::lowest(pawn << 8)));
    }
    position.set_halfmove_clock(scalars.rule50);
    return position.defect() ? std::nullopt : std::optional(position);
}

std::optional<chess::Move> move_of(PackedRecord record, const chess::Position& position) {
    return move_of_index(position, chosen_move_index(record), transform_of(record));
}

std::unique_ptr<data::EntryReader> open_chunk_entries(const std::string& path,
                                                      std::optional<double> pawn_score, bool skips_damaged,
                                                      Log& log) {
    return std::make_unique<ChunkEntryReader>(path, pawn_score, skips_damaged, log);
}

}  // namespace plyline::leela
