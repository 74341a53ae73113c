#include "chess/uci_move.h"

#include <cstdlib>

namespace plyline::chess {
namespace {

// The kind of move that two squares stand for, without regard to its legality.
Move move_between(const Position& position, Square from, Square to) {
    const Color us = position.side_to_move();
    if (from == position.king(us)) {
        if (contains(position.castling_rooks(us), to)) {
            return Move(from, to, MoveKind::castling);
        }
        if (file_of(from) == 4 && std::abs(index_of(to) - index_of(from)) == 2) {
            const Square rook =
                position.castling_rook(us, to > from ? CastlingSide::king_side : CastlingSide::queen_side);
            return rook == Square::none ? Move() : Move(from, rook, MoveKind::castling);
        }
    }
    const bool is_en_passant =
        to == position.en_passant() && type_of(position.piece_on(from)) == PieceType::pawn;
    return Move(from, to, is_en_passant ? MoveKind::en_passant : MoveKind::plain);
}

}  // namespace

std::string to_uci(Move move, bool is_chess960) {
    if (move.is_none()) {
        return "0000";
    }
    const Square to = move.kind() == MoveKind::castling && !is_chess960 ? move.castled_king() : move.to();
    std::string text = {file_letter(move.from()), rank_digit(move.from()), file_letter(to), rank_digit(to)};
    if (move.kind() == MoveKind::promotion) {
        text += letter_of(make_piece(Color::black, move.promotion()));
    }
    return text;
}

std::optional<Move> parse_uci(const Position& position, std::string_view text) {
    if (text.size() != 4 && text.size() != 5) {
        return std::nullopt;
    }
    const std::optional<Square> from = parse_square(text.substr(0, 2));
    const std::optional<Square> to = parse_square(text.substr(2, 2));
    if (!from || !to) {
        return std::nullopt;
    }
    Move move = move_between(position, *from, *to);
    if (text.size() == 5) {
        const PieceType promotion = type_of(piece_of_letter(text[4]));
        if (promotion < PieceType::knight || promotion > PieceType::queen) {
            return std::nullopt;
        }
        move = Move(*from, *to, MoveKind::promotion, promotion);
    }
    return position.is_legal(move) ? std::optional(move) : std::nullopt;
}

}  // namespace plyline::chess
