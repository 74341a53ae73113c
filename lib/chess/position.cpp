#include "chess/position.h"

#include "chess/board_bytes.h"
#include "core/random.h"

namespace plyline::chess {
namespace {

constexpr int kMostPiecesOfASide = 16;

// The two halves of a 128-bit product folded together, with constants that differ by `Slot`.
template <int Slot>
uint64_t hash_slot(uint64_t value) {
    __extension__ using Wide = unsigned __int128;
    constexpr uint64_t kOffset = random_key(Slot, 0);
    constexpr uint64_t kFactor = random_key(Slot, 1) | 1;
    const Wide product = static_cast<Wide>(value ^ kOffset) * kFactor;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

Bitboard span_of(Square one, Square other) {
    return between(one, other) | bit(one) | bit(other);
}

bool has_sound_castling(const Position& position, Color color) {
    const Bitboard rooks = position.castling_rooks(color);
    const Bitboard queen_side = squares_below(position.king(color));
    return rooks == 0 || (contains(back_rank(color), position.king(color)) &&
                          (rooks & ~position.pieces(color, PieceType::rook)) == 0 &&
                          !has_several(rooks & queen_side) && !has_several(rooks & ~queen_side));
}

}  // namespace

Position Position::start() {
    using enum PieceType;
    constexpr std::array kBackRank = {rook, knight, bishop, queen, king, bishop, knight, rook};
    Position position;
    for (const Color color : {Color::white, Color::black}) {
        for (int file = 0; file < 8; ++file) {
            position.put(make_piece(color, kBackRank[file]), make_square(file, relative_rank(color, 0)));
            position.put(make_piece(color, pawn), make_square(file, relative_rank(color, 1)));
        }
    }
    position.castling_rooks_ = position.pieces(rook);
    return position;
}

void Position::set_board(const std::array<Piece, 64>& board) {
    board_ = board;
    const std::array<Bitboard, 4> with_bit =
        squares_by_bit(board);  // The colour's, and then the type's three.
    Bitboard pieces = 0;
    for (size_t type = 0; type <= index_of(PieceType::king); ++type) {
        const auto agreeing = [&](size_t place) {
            return (type >> place & 1) != 0 ? with_bit[1 + place] : ~with_bit[1 + place];
        };
        by_type_[type] = agreeing(0) & agreeing(1) & agreeing(2);
        pieces |= by_type_[type];
    }
    by_color_ = {pieces & ~with_bit[0], pieces & with_bit[0]};
}

void Position::set_en_passant(Square target) {
    const Color us = side_to_move_;
    const Color them = opposite(us);
    en_passant_ = Square::none;
    if (rank_of(target) != relative_rank(us, 5) || king(us) == Square::none || contains(occupied(), target) ||
        !contains(pieces(them, PieceType::pawn), target - pawn_step(us))) {
        return;
    }
    for (const Square from : SquaresOf(pawn_attacks(them, target) & pieces(us, PieceType::pawn))) {
        if (keeps_king_safe(Move(from, target, MoveKind::en_passant))) {
            en_passant_ = target;
        }
    }
}

std::optional<std::string_view> Position::defect() const {
    const Bitboard back_ranks = back_rank(Color::white) | back_rank(Color::black);
    for (const Color color : {Color::white, Color::black}) {
        if (count(pieces(color, PieceType::king)) != 1) {
            return "each side needs exactly one king";
        }
        if (count(pieces(color)) > kMostPiecesOfASide) {
            return "a side has more than 16 pieces";
        }
        if (!has_sound_castling(*this, color) || (castling_rooks_ & ~back_ranks) != 0) {
            return "a castling right does not fit the king and rooks";
        }
    }
    if ((pieces(PieceType::pawn) & back_ranks) != 0) {
        return "a pawn stands on the first or last rank";
    }
    if ((attackers(king(opposite(side_to_move_)), occupied()) & pieces(side_to_move_)) != 0) {
        return "the side that is not to move is in check";
    }
    return std::nullopt;
}

bool Position::needs_chess960() const {
    const auto has_moved_king = [this](Color color) {
        return castling_rooks(color) != 0 && file_of(king(color)) != 4;
    };
    return (castling_rooks_ & ~(file_squares(0) | file_squares(7))) != 0 || has_moved_king(Color::white) ||
           has_moved_king(Color::black);
}

bool Position::may_castle(Move move) const {
    const Color us = side_to_move_;
    if (move.from() != king(us) || !contains(castling_rooks(us), move.to())) {
        return false;
    }
    const Bitboard others = occupied() ^ bit(move.from()) ^ bit(move.to());
    const Bitboard king_path = span_of(move.from(), move.castled_king());
    if (((king_path | span_of(move.to(), move.castled_rook())) & others) != 0) {
        return false;
    }
    // Without the rook: in Chess960 it may be all that shields the king's last square.
    Bitboard threats = 0;
    for (const Square square : SquaresOf(king_path)) {
        threats |= attackers(square, others);
    }
    return (threats & pieces(opposite(us))) == 0;
}

bool Position::pawn_reaches(Move move) const {
    const Color us = side_to_move_;
    const Bitboard captures = pawn_attacks(us, move.from());
    if (move.kind() == MoveKind::en_passant) {
        return move.to() == en_passant_ && contains(captures, move.to());
    }
    if ((move.kind() == MoveKind::promotion) != contains(back_rank(opposite(us)), move.to())) {
        return false;
    }
    const Bitboard one_step = pushed(us, bit(move.from())) & ~occupied();
    const Bitboard two_steps = pushed(us, one_step) & ~occupied() & rank_squares(relative_rank(us, 3));
    return contains(one_step | two_steps | (captures & pieces(opposite(us))), move.to());
}

bool Position::keeps_king_safe(Move move) const {
    const Color us = side_to_move_;
    const Bitboard captured = bit(move.kind() == MoveKind::en_passant ? move.en_passant_victim() : move.to());
    const Bitboard blockers = (occupied() & ~bit(move.from()) & ~captured) | bit(move.to());
    const Square our_king = move.from() == king(us) ? move.to() : king(us);
    return (attackers(our_king, blockers) & pieces(opposite(us)) & ~captured) == 0;
}

bool Position::is_legal(Move move) const {
    const Bitboard ours = pieces(side_to_move_);
    if (!contains(ours, move.from()) ||
        (move.kind() != MoveKind::promotion && move.promotion() != PieceType::knight)) {
        return false;
    }
    if (move.kind() == MoveKind::castling) {
        return may_castle(move);
    }
    const PieceType type = type_of(piece_on(move.from()));
    if (type == PieceType::pawn) {
        return pawn_reaches(move) && keeps_king_safe(move);
    }
    return move.kind() == MoveKind::plain &&
           contains(attacks(type, move.from(), occupied()) & ~ours, move.to()) && keeps_king_safe(move);
}

void Position::play_special(Move move) {
    const Color us = side_to_move_;
    remove(move.from());
    if (move.kind() == MoveKind::castling) {
        remove(move.to());
        put(make_piece(us, PieceType::king), move.castled_king());
        put(make_piece(us, PieceType::rook), move.castled_rook());
        castling_rooks_ &= ~back_rank(us);
        ++halfmove_clock_;
    } else {
        const bool is_promotion = move.kind() == MoveKind::promotion;
        const Square victim = is_promotion ? move.to() : move.en_passant_victim();
        if (piece_on(victim) != Piece::none) {
            remove(victim);
        }
        put(make_piece(us, is_promotion ? move.promotion() : PieceType::pawn), move.to());
        castling_rooks_ &= ~bit(move.to());
        halfmove_clock_ = 0;
    }
    end_turn();
}

void Position::pass() {
    ++halfmove_clock_;
    end_turn();
}

uint64_t Position::key() const {
    // Castling rooks stand on the back ranks only, which leaves the bits between free.
    const uint64_t state =
        castling_rooks_ | static_cast<uint64_t>(index_of(en_passant_) << 8 | index_of(side_to_move_) << 16);
    return scramble(hash_slot<0>(by_type_[0]) + hash_slot<1>(by_type_[1]) + hash_slot<2>(by_type_[2]) +
                    hash_slot<3>(by_type_[3]) + hash_slot<4>(by_type_[4]) + hash_slot<5>(by_type_[5]) +
                    hash_slot<6>(by_color_[0]) + hash_slot<7>(by_color_[1]) + hash_slot<8>(state));
}

}  // namespace plyline::chess
