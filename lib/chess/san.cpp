#include "chess/san.h"

#include "chess/move_generation.h"
#include "chess/uci_move.h"

namespace plyline::chess {
namespace {

char capital_of(PieceType type) {
    return letter_of(make_piece(Color::white, type));
}

// Those of `origins` from which a piece of that type, not a pawn, may legally go to the square.
Bitboard legal_origins(const Position& position, PieceType type, Square to, Bitboard origins) {
    origins &= position.pieces(position.side_to_move(), type) & attacks(type, to, position.occupied());
    for (const Square from : SquaresOf(origins)) {
        if (!position.is_legal(Move(from, to))) {
            origins ^= bit(from);
        }
    }
    return origins;
}

void append_san_origin(std::string& text, const Position& position, Move move) {
    const Square from = move.from();
    const PieceType type = type_of(position.piece_on(from));
    if (type == PieceType::pawn) {
        if (position.is_capture(move)) {
            text += file_letter(from);
        }
        return;
    }
    text += capital_of(type);
    const Bitboard rivals = legal_origins(position, type, move.to(), ~bit(from));
    const bool shares_file = (rivals & file_squares(file_of(from))) != 0;
    const bool shares_rank = (rivals & rank_squares(rank_of(from))) != 0;
    if (rivals != 0 && (!shares_file || shares_rank)) {
        text += file_letter(from);
    }
    if (shares_file) {
        text += rank_digit(from);
    }
}

std::string_view without_marks(std::string_view text) {
    const auto drop_trailing_marks = [&text] { text = text.substr(0, text.find_last_not_of("+#!?) ") + 1); };
    drop_trailing_marks();
    for (const std::string_view suffix : {"e.p.", "ep"}) {
        if (text.ends_with(suffix)) {
            text.remove_suffix(suffix.size());
            drop_trailing_marks();
        }
    }
    return text;
}

std::optional<Move> parse_castling(const Position& position, std::string_view text) {
    int circles = 0;
    for (const char letter : text) {
        if (letter == 'O' || letter == '0' || letter == 'o') {
            ++circles;
        } else if (letter != '-') {
            return std::nullopt;
        }
    }
    const Color us = position.side_to_move();
    const Square rook =
        position.castling_rook(us, circles == 2 ? CastlingSide::king_side : CastlingSide::queen_side);
    if (circles < 2 || circles > 3 || rook == Square::none) {
        return std::nullopt;
    }
    const Move move(position.king(us), rook, MoveKind::castling);
    return position.is_legal(move) ? std::optional(move) : std::nullopt;
}

struct SanParts {
    PieceType type = PieceType::pawn;
    PieceType promotion = PieceType::none;
    Bitboard origins = ~Bitboard{0};
    bool names_file = false;
    Square to = Square::none;
};

std::optional<SanParts> split_san(std::string_view text) {
    SanParts parts;
    if (text.front() >= 'A' && text.front() <= 'Z') {
        parts.type = type_of(piece_of_letter(text.front()));
        text.remove_prefix(1);
    }
    if (text.back() > '8') {
        parts.promotion = type_of(piece_of_letter(text.back()));
        if (parts.type != PieceType::pawn || parts.promotion < PieceType::knight ||
            parts.promotion > PieceType::queen) {
            return std::nullopt;
        }
        text.remove_suffix(1);
        text = text.substr(0, text.find_last_not_of("=(/") + 1);
    }
    const std::optional<Square> to =
        text.size() < 2 ? std::nullopt : parse_square(text.substr(text.size() - 2));
    if (!to || parts.type == PieceType::none) {
        return std::nullopt;
    }
    parts.to = *to;
    for (const char letter : text.substr(0, text.size() - 2)) {
        if (letter >= 'a' && letter <= 'h') {
            parts.origins &= file_squares(letter - 'a');
            parts.names_file = true;
        } else if (letter >= '1' && letter <= '8') {
            parts.origins &= rank_squares(letter - '1');
        } else if (letter != 'x' && letter != '-' && letter != ':') {
            return std::nullopt;
        }
    }
    return parts;
}

std::optional<Move> find_pawn_move(const Position& position, const SanParts& parts) {
    const Color us = position.side_to_move();
    const Bitboard own_file = file_squares(file_of(parts.to));
    const Bitboard reach = parts.names_file ? own_file | pawn_attacks(opposite(us), parts.to) : own_file;
    for (const Square from : SquaresOf(position.pieces(us, PieceType::pawn) & parts.origins & reach)) {
        Move move(from, parts.to, parts.to == position.en_passant() ? MoveKind::en_passant : MoveKind::plain);
        if (parts.promotion != PieceType::none) {
            move = Move(from, parts.to, MoveKind::promotion, parts.promotion);
        }
        // The candidates share a file, so at most one is legal.
        if (position.is_legal(move)) {
            return move;
        }
    }
    return std::nullopt;
}

}  // namespace

std::string to_san(const Position& position, Move move) {
    std::string text;
    if (move.kind() == MoveKind::castling) {
        text = move.wing() == CastlingSide::king_side ? "O-O" : "O-O-O";
    } else {
        append_san_origin(text, position, move);
        if (position.is_capture(move)) {
            text += 'x';
        }
        text += file_letter(move.to());
        text += rank_digit(move.to());
        if (move.kind() == MoveKind::promotion) {
            text += '=';
            text += capital_of(move.promotion());
        }
    }
    const Position next = position.after(move);
    if (next.in_check()) {
        text += has_legal_move(next) ? '+' : '#';
    }
    return text;
}

std::optional<Move> parse_san(const Position& position, std::string_view text) {
    text = without_marks(text);
    if (text.size() < 2) {
        return std::nullopt;
    }
    if (text.front() == 'O' || text.front() == '0' || text.front() == 'o') {
        return parse_castling(position, text);
    }
    const std::optional<SanParts> parts = split_san(text);
    if (!parts) {
        return std::nullopt;
    }
    if (parts->type != PieceType::pawn) {
        const Bitboard origins = legal_origins(position, parts->type, parts->to, parts->origins);
        return count(origins) == 1 ? std::optional(Move(lowest(origins), parts->to)) : std::nullopt;
    }
    // With no letter but a whole square to start from, it may be any piece's move in long notation.
    if (count(parts->origins) == 1 && parts->promotion == PieceType::none && text.front() != 'P') {
        return parse_uci(position, square_name(lowest(parts->origins)) + square_name(parts->to));
    }
    return find_pawn_move(position, *parts);
}

}  // namespace plyline::chess
