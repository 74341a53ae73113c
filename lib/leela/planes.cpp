#include "leela/planes.h"

#include <algorithm>

#include "chess/fen.h"
#include "core/text.h"

namespace plyline::leela {
namespace {

constexpr uint64_t kAllSquares = ~uint64_t{0};
constexpr size_t kCastlingPlane = 104;
constexpr size_t kMoverPlane = 108;  // En passant in the canonical formats.
constexpr size_t kArmageddonPlane = 110;
constexpr size_t kOnesPlane = 111;
constexpr int kLastRankShift = 56;

uint64_t ones_if(bool condition) {
    return condition ? kAllSquares : 0;
}

// The pawn that passed over `target`, if it is there.
chess::Bitboard pawn_beyond(const chess::Position& position, chess::Square target) {
    const chess::Color them = opposite(position.side_to_move());
    if (target == chess::Square::none || rank_of(target) != relative_rank(them, 2)) {
        return 0;
    }
    return chess::pushed(them, bit(target)) & position.pieces(them, chess::PieceType::pawn);
}

std::array<uint8_t, 4> castling_bytes(const chess::Position& position, InputFormat format) {
    std::array<uint8_t, 4> bytes = {};
    size_t next = 0;
    for (const chess::Color color : {position.side_to_move(), opposite(position.side_to_move())}) {
        for (const chess::CastlingSide wing :
             {chess::CastlingSide::queen_side, chess::CastlingSide::king_side}) {
            const chess::Square rook = position.castling_rook(color, wing);
            if (rook != chess::Square::none) {
                bytes[next] = static_cast<uint8_t>(format == InputFormat::classical ? 1 : 1 << file_of(rook));
            }
            ++next;
        }
    }
    return bytes;
}

// Writes 12 planes. `retracted_pawn`, if any, is shown where it stood before its double push.
void write_pieces(const chess::Position& position, chess::Bitboard retracted_pawn, chess::Color mover,
                  Transform transform, std::span<uint64_t> planes) {
    const chess::Color pusher = opposite(position.side_to_move());
    size_t next = 0;
    for (const chess::Color color : {mover, opposite(mover)}) {
        for (int type = 0; type < index_of(chess::PieceType::none); ++type) {
            chess::Bitboard squares = position.pieces(color, static_cast<chess::PieceType>(type));
            if ((squares & retracted_pawn) != 0) {
                const chess::Color back = opposite(pusher);
                squares ^= retracted_pawn | chess::pushed(back, chess::pushed(back, retracted_pawn));
            }
            planes[next++] = transform.apply(in_frame_of(mover, squares));
        }
    }
}

}  // namespace

void write_scalar_planes(const PlaneScalars& scalars, std::span<uint64_t, kInputPlanes> planes) {
    const std::array<uint8_t, 4>& castling = scalars.castling;
    if (scalars.format == InputFormat::classical) {
        for (size_t right = 0; right < castling.size(); ++right) {
            planes[kCastlingPlane + right] = ones_if(castling[right] != 0);
        }
    } else {
        for (size_t wing = 0; wing < 2; ++wing) {
            planes[kCastlingPlane + wing] = castling[wing] | uint64_t{castling[2 + wing]} << kLastRankShift;
            planes[kCastlingPlane + 2 + wing] = 0;
        }
    }
    planes[kMoverPlane] = is_canonical(scalars.format) ? uint64_t{scalars.en_passant_mask} << kLastRankShift
                                                       : ones_if(scalars.is_black_to_move);
    planes[kRule50Plane] = kAllSquares;
    planes[kArmageddonPlane] = ones_if(is_armageddon(scalars.format) && scalars.is_black_to_move);
    planes[kOnesPlane] = kAllSquares;
}

void expand_planes(std::span<const uint64_t, kInputPlanes> planes, float rule50_value,
                   std::span<float, kInputValues> values) {
    std::ranges::fill(values, 0.0F);
    for (size_t plane = 0; plane < kInputPlanes; ++plane) {
        for (const chess::Square square : chess::SquaresOf(planes[plane])) {
            values[plane * kSquares + index_of(square)] = plane == kRule50Plane ? rule50_value : 1.0F;
        }
    }
}

std::optional<HistoryFill> parse_history_fill(std::string_view name) {
    if (name == "no") {
        return HistoryFill::no;
    }
    if (name == "always") {
        return HistoryFill::always;
    }
    if (name == "fen_only" || name == "fen-only") {
        return HistoryFill::fen_only;
    }
    return std::nullopt;
}

History::History(const chess::Position& start) : plies_{{start, pawn_beyond(start, start.en_passant())}} {}

History::History(const chess::Game& game) : History(game.start()) {
    for (const chess::Move move : game.moves()) {
        play(move);
    }
}

History History::from_fen(std::string_view fen) {
    constexpr size_t kEnPassantField = 3;
    History history(chess::parse_fen(fen));
    if (const auto target = chess::parse_square(split_words(fen).at(kEnPassantField))) {
        history.plies_[0].en_passant_pawn = pawn_beyond(history.position(), *target);
    }
    return history;
}

void History::play(chess::Move move) {
    Ply next = {position().after(move)};
    const chess::Bitboard landed = bit(move.to()) & next.position.pieces(chess::PieceType::pawn);
    const chess::Bitboard beside = chess::king_attacks(move.to()) & chess::rank_squares(rank_of(move.to()));
    const bool is_double_step = (index_of(move.from()) ^ index_of(move.to())) == 16;
    if (is_double_step &&
        (beside & next.position.pieces(next.position.side_to_move(), chess::PieceType::pawn)) != 0) {
        next.en_passant_pawn = landed;
    }
    const size_t reach = std::min<size_t>(plies_.size(), next.position.halfmove_clock());
    for (size_t back = 2; back <= reach && next.repetitions == 0; back += 2) {
        const Ply& earlier = plies_[plies_.size() - back];
        if (earlier.position.same_as(next.position) && earlier.en_passant_pawn == next.en_passant_pawn) {
            next.repetitions = earlier.repetitions + 1;
        }
    }
    plies_.push_back(next);
}

// Whether a walk back through the game stops short of this past ply, which is negative before the start.
bool History::ends_before(ptrdiff_t ply, InputFormat format, HistoryFill fill) const {
    const Ply& past = plies_[std::max<ptrdiff_t>(ply, 0)];
    if (is_canonical(format)) {
        const Ply& following = plies_[std::max<ptrdiff_t>(ply + 1, 0)];
        if (following.position.halfmove_clock() == 0 || past.en_passant_pawn != 0 ||
            past.position.castling_rooks() != position().castling_rooks()) {
            return true;
        }
    }
    if (ply >= 0) {
        return false;
    }
    if (keeps_repeats_only(format)) {
        return true;
    }
    if (fill == HistoryFill::no) {
        return ply < -1 || past.en_passant_pawn == 0;
    }
    return fill == HistoryFill::fen_only && past.position.same_as(chess::Position::start());
}

InputPlanes History::planes(InputFormat format, HistoryFill fill) const {
    const chess::Color mover = position().side_to_move();
    InputPlanes input;
    input.scalars = {.format = format,
                     .castling = castling_bytes(position(), format),
                     .is_black_to_move = mover == chess::Color::black,
                     .rule50 = position().halfmove_clock()};
    if (is_canonical(format)) {
        input.transform = canonical_transform(position());
        const chess::Bitboard pawn = input.transform.apply(plies_.back().en_passant_pawn);
        input.scalars.en_passant_mask =
            static_cast<uint8_t>(pawn == 0 ? 0 : 1 << file_of(chess::lowest(pawn)));
    }
    write_scalar_planes(input.scalars, input.bits);

    size_t slot = 0;
    for (ptrdiff_t ply = std::ssize(plies_) - 1; slot < kHistoryLength; --ply) {
        if (slot > 0 && ends_before(ply, format, fill)) {
            break;
        }
        const Ply& shown = plies_[std::max<ptrdiff_t>(ply, 0)];
        if (slot > 0 && keeps_repeats_only(format) && shown.repetitions == 0) {
            continue;
        }
        const auto planes = std::span(input.bits).subspan(slot++ * kPlanesPerPosition, kPlanesPerPosition);
        write_pieces(shown.position, ply < 0 ? shown.en_passant_pawn : 0, mover, input.transform, planes);
        planes[kRepetitionPlane] = ones_if(shown.repetitions > 0);
    }
    return input;
}

}  // namespace plyline::leela
