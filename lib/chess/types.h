// The small value types of chess: colours, pieces, squares and moves.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace plyline::chess {

enum class Color : uint8_t { white, black };

enum class PieceType : uint8_t { pawn, knight, bishop, rook, queen, king, none };

// Twice the type, plus 1 for black.
enum class Piece : uint8_t {
    white_pawn,
    black_pawn,
    white_knight,
    black_knight,
    white_bishop,
    black_bishop,
    white_rook,
    black_rook,
    white_queen,
    black_queen,
    white_king,
    black_king,
    none
};

// 8 * rank + file, both counted from 0.
// clang-format off
enum class Square : uint8_t {
    a1, b1, c1, d1, e1, f1, g1, h1,
    a2, b2, c2, d2, e2, f2, g2, h2,
    a3, b3, c3, d3, e3, f3, g3, h3,
    a4, b4, c4, d4, e4, f4, g4, h4,
    a5, b5, c5, d5, e5, f5, g5, h5,
    a6, b6, c6, d6, e6, f6, g6, h6,
    a7, b7, c7, d7, e7, f7, g7, h7,
    a8, b8, c8, d8, e8, f8, g8, h8,
    none
};
// clang-format on

// Short castling is towards the h-file, long towards the a-file.
enum class CastlingSide : uint8_t { king_side, queen_side };

constexpr int index_of(Color color) {
    return static_cast<int>(color);
}
constexpr int index_of(PieceType type) {
    return static_cast<int>(type);
}
constexpr int index_of(Piece piece) {
    return static_cast<int>(piece);
}
constexpr int index_of(Square square) {
    return static_cast<int>(square);
}

constexpr Color opposite(Color color) {
    return static_cast<Color>(index_of(color) ^ 1);
}

constexpr Piece make_piece(Color color, PieceType type) {
    return static_cast<Piece>(2 * index_of(type) + index_of(color));
}

// Piece::none has PieceType::none, and no meaningful colour.
constexpr PieceType type_of(Piece piece) {
    return static_cast<PieceType>(index_of(piece) >> 1);
}
constexpr Color color_of(Piece piece) {
    return static_cast<Color>(index_of(piece) & 1);
}

constexpr Square square_at(int index) {
    return static_cast<Square>(index);
}
constexpr Square make_square(int file, int rank) {
    return square_at(8 * rank + file);
}
constexpr int file_of(Square square) {
    return index_of(square) & 7;
}
constexpr int rank_of(Square square) {
    return index_of(square) >> 3;
}
constexpr Square operator+(Square square, int step) {
    return square_at(index_of(square) + step);
}
constexpr Square operator-(Square square, int step) {
    return square_at(index_of(square) - step);
}
constexpr Square flip_rank(Square square) {
    return square_at(index_of(square) ^ 56);
}

// A rank counted from that colour's own side of the board.
constexpr int relative_rank(Color color, int rank) {
    return rank ^ (7 * index_of(color));
}

// What a single push adds to a pawn's square.
constexpr int pawn_step(Color color) {
    return color == Color::white ? 8 : -8;
}

// FEN's letters, by index_of(Piece).
inline constexpr std::string_view kPieceLetters = "PpNnBbRrQqKk";

constexpr char letter_of(Piece piece) {
    return kPieceLetters[index_of(piece)];
}

inline constexpr std::array<Piece, 256> kPiecesByLetter = [] {
    std::array<Piece, 256> pieces = {};
    pieces.fill(Piece::none);
    for (size_t index = 0; index < kPieceLetters.size(); ++index) {
        pieces[static_cast<unsigned char>(kPieceLetters[index])] = static_cast<Piece>(index);
    }
    return pieces;
}();

// Piece::none for any other character.
constexpr Piece piece_of_letter(char letter) {
    return kPiecesByLetter[static_cast<unsigned char>(letter)];
}

constexpr char file_letter(Square square) {
    return static_cast<char>('a' + file_of(square));
}
constexpr char rank_digit(Square square) {
    return static_cast<char>('1' + rank_of(square));
}

inline std::string square_name(Square square) {
    return {file_letter(square), rank_digit(square)};
}

constexpr std::optional<Square> parse_square(std::string_view text) {
    if (text.size() != 2 || text[0] < 'a' || text[0] > 'h' || text[1] < '1' || text[1] > '8') {
        return std::nullopt;
    }
    return make_square(text[0] - 'a', text[1] - '1');
}

enum class MoveKind : uint8_t { plain, promotion, castling, en_passant };

// Castling goes from the king's square to its rook's, which serves Chess960 too. Move() is no move.
class Move {
public:
    constexpr Move() = default;

    // `promotion` stays a knight unless the kind is a promotion.
    constexpr Move(Square from, Square to, MoveKind kind = MoveKind::plain,
                   PieceType promotion = PieceType::knight)
        : bits_(static_cast<uint16_t>(static_cast<int>(kind) << 14 | index_of(from) << 8 | index_of(to) << 2 |
                                      (index_of(promotion) - index_of(PieceType::knight)))) {}

    // The bits are those of a move in a .binpack file.
    static constexpr Move from_bits(uint16_t bits) {
        Move move;
        move.bits_ = bits;
        return move;
    }
    constexpr uint16_t bits() const { return bits_; }

    constexpr Square from() const { return square_at(bits_ >> 8 & 63); }
    constexpr Square to() const { return square_at(bits_ >> 2 & 63); }
    constexpr MoveKind kind() const { return static_cast<MoveKind>(bits_ >> 14); }
    constexpr PieceType promotion() const {
        return static_cast<PieceType>((bits_ & 3) + index_of(PieceType::knight));
    }
    constexpr bool is_none() const { return bits_ == 0; }

    // For castling: its side, and where the king and the rook end.
    constexpr CastlingSide wing() const {
        return to() > from() ? CastlingSide::king_side : CastlingSide::queen_side;
    }
    constexpr Square castled_king() const {
        return make_square(wing() == CastlingSide::king_side ? 6 : 2, rank_of(from()));
    }
    constexpr Square castled_rook() const {
        return make_square(wing() == CastlingSide::king_side ? 5 : 3, rank_of(from()));
    }

    // For en passant: where the captured pawn stands.
    constexpr Square en_passant_victim() const { return make_square(file_of(to()), rank_of(from())); }

    constexpr bool operator==(const Move&) const = default;

private:
    uint16_t bits_ = 0;
};

}  // namespace plyline::chess
