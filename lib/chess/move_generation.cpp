#include "chess/move_generation.h"

namespace plyline::chess {
namespace {

// Checks and pins are turned into masks first, so that no move has to be tried.
class MoveGenerator {
public:
    MoveGenerator(const Position& position, bool wants_quiet_moves, MoveList& moves)
        : position_(position),
          moves_(moves),
          us_(position.side_to_move()),
          king_(position.king(us_)),
          occupied_(position.occupied()),
          theirs_(position.pieces(opposite(us_))),
          quiet_targets_(wants_quiet_moves ? ~occupied_ : 0) {}

    void generate() {
        const Bitboard checkers = position_.checkers();
        if (!has_several(checkers)) {
            if (checkers != 0) {
                answers_check_ = checkers | between(king_, lowest(checkers));
            }
            find_pins();
            add_pawn_moves();
            add_en_passant();
            add_piece_moves<PieceType::knight>();
            add_piece_moves<PieceType::bishop>();
            add_piece_moves<PieceType::rook>();
            add_piece_moves<PieceType::queen>();
        }
        add_king_steps();
        if (checkers == 0 && quiet_targets_ != 0) {
            for (const Square rook : SquaresOf(position_.castling_rooks(us_))) {
                add_if_legal(Move(king_, rook, MoveKind::castling));
            }
        }
    }

private:
    void find_pins() {
        const Bitboard aiming = theirs_ & ((bishop_attacks(king_, theirs_) & position_.diagonal_sliders()) |
                                           (rook_attacks(king_, theirs_) & position_.straight_sliders()));
        for (const Square slider : SquaresOf(aiming)) {
            const Bitboard shields = between(king_, slider) & occupied_;
            if (!has_several(shields)) {
                pinned_ |= shields;
            }
        }
    }

    Bitboard allowed_from(Square from) const {
        return contains(pinned_, from) ? answers_check_ & line_through(king_, from) : answers_check_;
    }

    void add_if_legal(Move move) {
        if (position_.is_legal(move)) {
            moves_.add(move);
        }
    }

    // `step` leads from each pawn to its target.
    void add_pawn_targets(Bitboard targets, int step) {
        for (const Square to : SquaresOf(targets & answers_check_)) {
            const Square from = to - step;
            if (!contains(allowed_from(from), to)) {
                continue;
            }
            if (!contains(back_rank(opposite(us_)), to)) {
                moves_.add(Move(from, to));
                continue;
            }
            for (const PieceType type :
                 {PieceType::queen, PieceType::rook, PieceType::bishop, PieceType::knight}) {
                moves_.add(Move(from, to, MoveKind::promotion, type));
            }
        }
    }

    void add_pawn_moves() {
        const int step = pawn_step(us_);
        const Bitboard ahead = pushed(us_, position_.pieces(us_, PieceType::pawn));
        const Bitboard one_step = ahead & ~occupied_;
        add_pawn_targets((ahead & ~file_squares(0)) >> 1 & theirs_, step - 1);
        add_pawn_targets((ahead & ~file_squares(7)) << 1 & theirs_, step + 1);
        add_pawn_targets(one_step & (quiet_targets_ | back_rank(opposite(us_))), step);
        add_pawn_targets(pushed(us_, one_step) & quiet_targets_ & rank_squares(relative_rank(us_, 3)),
                         2 * step);
    }

    void add_en_passant() {
        const Square target = position_.en_passant();
        if (target == Square::none) {
            return;
        }
        for (const Square from :
             SquaresOf(pawn_attacks(opposite(us_), target) & position_.pieces(us_, PieceType::pawn))) {
            add_if_legal(Move(from, target, MoveKind::en_passant));
        }
    }

    template <PieceType Type>
    void add_piece_moves() {
        for (const Square from : SquaresOf(position_.pieces(us_, Type))) {
            const Bitboard targets =
                attacks(Type, from, occupied_) & (theirs_ | quiet_targets_) & allowed_from(from);
            for (const Square to : SquaresOf(targets)) {
                moves_.add(Move(from, to));
            }
        }
    }

    void add_king_steps() {
        for (const Square to : SquaresOf(king_attacks(king_) & (theirs_ | quiet_targets_))) {
            if ((position_.attackers(to, occupied_ ^ bit(king_)) & theirs_) == 0) {
                moves_.add(Move(king_, to));
            }
        }
    }

    const Position& position_;
    MoveList& moves_;
    Color us_;
    Square king_;
    Bitboard occupied_;
    Bitboard theirs_;
    Bitboard quiet_targets_;
    Bitboard answers_check_ = ~Bitboard{0};
    Bitboard pinned_ = 0;
};

}  // namespace

MoveList legal_moves(const Position& position) {
    MoveList moves;
    MoveGenerator(position, true, moves).generate();
    return moves;
}

MoveList legal_captures_and_promotions(const Position& position) {
    MoveList moves;
    MoveGenerator(position, false, moves).generate();
    return moves;
}

bool has_legal_move(const Position& position) {
    const Color us = position.side_to_move();
    const Square king = position.king(us);
    for (const Square to : SquaresOf(king_attacks(king) & ~position.pieces(us))) {
        if (position.is_legal(Move(king, to))) {
            return true;
        }
    }
    return !legal_moves(position).empty();
}

}  // namespace plyline::chess
