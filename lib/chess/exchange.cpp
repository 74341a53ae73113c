#include "chess/exchange.h"

namespace plyline::chess {
namespace {

constexpr std::array kCheapestFirst = {PieceType::pawn, PieceType::knight, PieceType::bishop, PieceType::rook,
                                       PieceType::queen};

PieceType cheapest_type(const Position& position, Bitboard squares) {
    for (const PieceType type : kCheapestFirst) {
        if ((squares & position.pieces(type)) != 0) {
            return type;
        }
    }
    return PieceType::king;
}

}  // namespace

int material_gain(const Position& position, Move move) {
    const int captured = piece_value(type_of(position.piece_on(move.to())));
    switch (move.kind()) {
        case MoveKind::promotion:
            return captured + piece_value(move.promotion()) - piece_value(PieceType::pawn);
        case MoveKind::en_passant:
            return piece_value(PieceType::pawn);
        case MoveKind::castling:
            return 0;
        case MoveKind::plain:
            break;
    }
    return captured;
}

bool exchange_reaches(const Position& position, Move move, int threshold) {
    int balance = material_gain(position, move) - threshold;
    if (balance < 0 || move.kind() == MoveKind::castling) {
        return balance >= 0;
    }
    const Color us = position.side_to_move();
    PieceType exposed =
        move.kind() == MoveKind::promotion ? move.promotion() : type_of(position.piece_on(move.from()));
    const Square victim = move.kind() == MoveKind::en_passant ? move.en_passant_victim() : move.to();
    Bitboard occupied = position.occupied() & ~(bit(move.from()) | bit(victim));
    // The side to capture is always the one that is not content with the balance.
    for (Color side = opposite(us);; side = opposite(side)) {
        balance += side == us ? piece_value(exposed) : -piece_value(exposed);
        const bool is_still_behind = side == us ? balance < 0 : balance >= 0;
        if (is_still_behind) {
            return side != us;
        }
        const Bitboard attackers = position.attackers(move.to(), occupied) & occupied;
        const Bitboard own = attackers & position.pieces(side);
        exposed = cheapest_type(position, own);
        if (own == 0 || (exposed == PieceType::king && own != attackers)) {
            return side != us;
        }
        occupied ^= bit(lowest(own & position.pieces(exposed)));
    }
}

}  // namespace plyline::chess
