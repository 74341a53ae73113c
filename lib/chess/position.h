// A chess or Chess960 position: a small value, copied rather than undone.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "chess/attacks.h"

namespace plyline::chess {

class Position {
public:
    // An empty board with White to move.
    Position() { board_.fill(Piece::none); }

    static Position start();

    // To build one: put the pieces, set the side to move, then the rest, and ask for defect().
    // The square must be empty.
    void put(Piece piece, Square square) {
        board_[index_of(square)] = piece;
        flip(piece, bit(square));
    }
    // In place of all the pieces.
    void set_board(const std::array<Piece, 64>& board);
    void set_side_to_move(Color color) { side_to_move_ = color; }
    void add_castling_rook(Square rook) { castling_rooks_ |= bit(rook); }
    void remove_castling_rights() { castling_rooks_ = 0; }
    // `target` is the square that the pawn passed over. It is kept only if a capture there is legal.
    void set_en_passant(Square target);
    void set_halfmove_clock(int plies) { halfmove_clock_ = static_cast<uint16_t>(plies); }
    void set_fullmove_number(int number) { fullmove_number_ = static_cast<uint16_t>(number); }

    // Why the rules cannot be applied to this position, if so. Whatever needs a king or a move assumes not.
    std::optional<std::string_view> defect() const;

    Piece piece_on(Square square) const { return board_[index_of(square)]; }
    const std::array<Piece, 64>& board() const { return board_; }
    Bitboard occupied() const { return by_color_[0] | by_color_[1]; }
    Bitboard pieces(Color color) const { return by_color_[index_of(color)]; }
    Bitboard pieces(PieceType type) const { return by_type_[index_of(type)]; }
    Bitboard pieces(Color color, PieceType type) const { return pieces(color) & pieces(type); }
    Bitboard diagonal_sliders() const { return pieces(PieceType::bishop) | pieces(PieceType::queen); }
    Bitboard straight_sliders() const { return pieces(PieceType::rook) | pieces(PieceType::queen); }
    Square king(Color color) const { return lowest(pieces(color, PieceType::king)); }
    Color side_to_move() const { return side_to_move_; }

    // The rooks that still have their right to castle.
    Bitboard castling_rooks() const { return castling_rooks_; }
    Bitboard castling_rooks(Color color) const { return castling_rooks_ & back_rank(color); }
    // Square::none without that right.
    Square castling_rook(Color color, CastlingSide wing) const {
        const Bitboard queen_side = squares_below(king(color));
        return lowest(castling_rooks(color) & (wing == CastlingSide::queen_side ? queen_side : ~queen_side));
    }
    // Whether some castling right is one that standard chess cannot have.
    bool needs_chess960() const;

    // Square::none unless an en-passant capture is legal.
    Square en_passant() const { return en_passant_; }
    int halfmove_clock() const { return halfmove_clock_; }
    int fullmove_number() const { return fullmove_number_; }
    // Plies since the start of the game, by the move number.
    int ply() const {
        return 2 * (fullmove_number_ > 0 ? fullmove_number_ - 1 : 0) + index_of(side_to_move_);
    }

    // The pieces of both colours that attack a square, if `blockers` were the occupied squares.
    Bitboard attackers(Square square, Bitboard blockers) const {
        return (pawn_attacks(Color::white, square) & pieces(Color::black, PieceType::pawn)) |
               (pawn_attacks(Color::black, square) & pieces(Color::white, PieceType::pawn)) |
               (knight_attacks(square) & pieces(PieceType::knight)) |
               (king_attacks(square) & pieces(PieceType::king)) |
               (bishop_attacks(square, blockers) & diagonal_sliders()) |
               (rook_attacks(square, blockers) & straight_sliders());
    }
    Bitboard checkers() const {
        return attackers(king(side_to_move_), occupied()) & pieces(opposite(side_to_move_));
    }
    bool in_check() const { return checkers() != 0; }

    // En passant is a capture; castling is not.
    bool is_capture(Move move) const {
        return contains(pieces(opposite(side_to_move_)), move.to()) || move.kind() == MoveKind::en_passant;
    }

    // For any 16 bits at all.
    bool is_legal(Move move) const;

    // The move must be legal, or at least be one that the piece can make and not capture a king.
    void play(Move move);
    Position after(Move move) const {
        Position next = *this;
        next.play(move);
        return next;
    }
    // Gives the turn away, for a search's null move. Not when in check.
    void pass();

    // A hash of all that same_as() compares. It is computed on demand from the bitboards, in nine
    // independent multiplications, so play() pays nothing for it and nobody need keep it up to date.
    uint64_t key() const;

    // The same pieces, side to move, castling rights and en-passant square, whatever the clocks.
    bool same_as(const Position& other) const {
        return by_type_ == other.by_type_ && by_color_ == other.by_color_ &&
               castling_rooks_ == other.castling_rooks_ && side_to_move_ == other.side_to_move_ &&
               en_passant_ == other.en_passant_;
    }
    bool operator==(const Position&) const = default;

private:
    void flip(Piece piece, Bitboard squares) {
        by_type_[index_of(type_of(piece))] ^= squares;
        by_color_[index_of(color_of(piece))] ^= squares;
    }
    void remove(Square square) {
        flip(piece_on(square), bit(square));
        board_[index_of(square)] = Piece::none;
    }
    void end_turn() {
        fullmove_number_ = static_cast<uint16_t>(fullmove_number_ + index_of(side_to_move_));
        side_to_move_ = opposite(side_to_move_);
        en_passant_ = Square::none;
    }
    void play_special(Move move);
    bool may_castle(Move move) const;
    bool pawn_reaches(Move move) const;
    bool keeps_king_safe(Move move) const;

    // The slot of PieceType::none stays empty. It lets play() treat every move as a capture, without a
    // branch.
    std::array<Bitboard, 7> by_type_{};
    std::array<Bitboard, 2> by_color_{};
    Bitboard castling_rooks_ = 0;
    std::array<Piece, 64> board_;
    Color side_to_move_ = Color::white;
    Square en_passant_ = Square::none;
    uint16_t halfmove_clock_ = 0;
    uint16_t fullmove_number_ = 1;
};

inline void Position::play(Move move) {
    if (move.kind() != MoveKind::plain) [[unlikely]] {
        play_special(move);
        return;
    }
    const Color us = side_to_move_;
    const Color them = opposite(us);
    const Square from = move.from();
    const Square to = move.to();
    const Piece mover = piece_on(from);
    const Bitboard path = bit(from) | bit(to);
    const Bitboard captured = bit(to) & pieces(them);

    by_type_[index_of(type_of(piece_on(to)))] ^= captured;
    by_color_[index_of(them)] ^= captured;
    by_type_[index_of(type_of(mover))] ^= path;
    by_color_[index_of(us)] ^= path;
    board_[index_of(from)] = Piece::none;
    board_[index_of(to)] = mover;

    const Bitboard moved_pawn = bit(to) & pieces(PieceType::pawn);
    const auto is_king = static_cast<Bitboard>(type_of(mover) == PieceType::king);
    const auto is_reversible = static_cast<int>((captured | moved_pawn) == 0);
    castling_rooks_ &= ~(path | back_rank(us) * is_king);
    halfmove_clock_ = static_cast<uint16_t>((halfmove_clock_ + 1) * is_reversible);
    end_turn();

    // One rarely taken branch: a double push that ends beside an enemy pawn.
    const Bitboard double_pushed = moved_pawn & (bit(from) << 16 | bit(from) >> 16);
    if (((double_pushed << 1 | double_pushed >> 1) & pieces(them, PieceType::pawn)) != 0) [[unlikely]] {
        set_en_passant(from + pawn_step(us));
    }
}

}  // namespace plyline::chess
