#include "chess/fen.h"

#include <utility>

#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"

namespace plyline::chess {
namespace {

// The rook that K or Q stands for, or Square::none.
Square outermost_rook(const Position& position, Color color, CastlingSide wing) {
    const Bitboard rooks = position.pieces(color, PieceType::rook) & back_rank(color);
    const Bitboard queen_side = squares_below(position.king(color));
    if (wing == CastlingSide::queen_side) {
        return lowest(rooks & queen_side);
    }
    return (rooks & ~queen_side) != 0 ? highest(rooks) : Square::none;
}

void read_fen_rank(std::string_view text, int rank, Position& position) {
    int file = 0;
    for (const char letter : text) {
        if (letter >= '1' && letter <= '8') {
            file += letter - '0';
            continue;
        }
        const Piece piece = piece_of_letter(letter);
        if (piece == Piece::none) {
            throw Error("{} is not a piece", quote({&letter, 1}));
        }
        if (file < 8) {
            position.put(piece, make_square(file, rank));
        }
        ++file;
    }
    if (file != 8) {
        throw Error("rank {} has {} squares", rank + 1, file);
    }
}

void read_fen_board(std::string_view text, Position& position) {
    const std::vector<std::string_view> ranks = split(text, '/');
    if (ranks.size() != 8) {
        throw Error("the board has {} ranks", ranks.size());
    }
    for (int rank = 7; rank >= 0; --rank) {
        read_fen_rank(ranks[7 - rank], rank, position);
    }
}

void read_castling_right(char letter, Position& position) {
    const Color color = letter >= 'a' ? Color::black : Color::white;
    const int capital = color == Color::black ? letter - 'a' + 'A' : letter;
    Square rook = Square::none;
    if (capital == 'K' || capital == 'Q') {
        rook = outermost_rook(position, color,
                              capital == 'K' ? CastlingSide::king_side : CastlingSide::queen_side);
    } else if (capital >= 'A' && capital <= 'H') {
        rook = make_square(capital - 'A', relative_rank(color, 0));
    } else {
        throw Error("{} is not a castling right", quote({&letter, 1}));
    }
    if (rook == Square::none) {
        throw Error("the castling right {} has no rook", letter);
    }
    position.add_castling_rook(rook);
}

int read_fen_counter(std::string_view text, std::string_view meaning) {
    const std::optional<int64_t> value = parse_integer(text);
    if (!value || !std::in_range<uint16_t>(*value)) {
        throw Error("{} is not a {}", quote(text), meaning);
    }
    return static_cast<int>(*value);
}

void refuse_defect(const Position& position) {
    if (const auto defect = position.defect()) {
        throw Error("{}", *defect);
    }
}

Position read_fen_fields(const std::vector<std::string_view>& fields) {
    if (fields.size() < 4 || fields.size() > 6) {
        throw Error("it needs 4 to 6 fields and has {}", fields.size());
    }
    Position position;
    read_fen_board(fields[0], position);
    if (fields[1] != "w" && fields[1] != "b") {
        throw Error("the side to move is {}, not w or b", quote(fields[1]));
    }
    position.set_side_to_move(fields[1] == "w" ? Color::white : Color::black);
    refuse_defect(position);
    if (fields[2] != "-") {
        for (const char letter : fields[2]) {
            read_castling_right(letter, position);
        }
        refuse_defect(position);
    }
    if (fields[3] != "-") {
        const std::optional<Square> target = parse_square(fields[3]);
        if (!target || (rank_of(*target) != 2 && rank_of(*target) != 5)) {
            throw Error("{} is not an en-passant square", quote(fields[3]));
        }
        position.set_en_passant(*target);
    }
    if (fields.size() > 4) {
        position.set_halfmove_clock(read_fen_counter(fields[4], "halfmove clock"));
    }
    if (fields.size() > 5) {
        position.set_fullmove_number(read_fen_counter(fields[5], "move number"));
    }
    return position;
}

void append_fen_rank(std::string& text, const Position& position, int rank) {
    int next_file = 0;
    const auto skip_to = [&](int file) {
        if (file > next_file) {
            text += static_cast<char>('0' + file - next_file);
        }
        next_file = file + 1;
    };
    for (const Square square : SquaresOf(position.occupied() & rank_squares(rank))) {
        skip_to(file_of(square));
        text += letter_of(position.piece_on(square));
    }
    skip_to(8);
}

void append_castling_rights(std::string& text, const Position& position, Color color,
                            CastlingNotation notation) {
    for (const CastlingSide wing : {CastlingSide::king_side, CastlingSide::queen_side}) {
        const Square rook = position.castling_rook(color, wing);
        if (rook == Square::none) {
            continue;
        }
        char letter = file_letter(rook);
        if (notation == CastlingNotation::x_fen && rook == outermost_rook(position, color, wing)) {
            letter = wing == CastlingSide::king_side ? 'k' : 'q';
        }
        text += color == Color::white ? static_cast<char>(letter - 'a' + 'A') : letter;
    }
}

}  // namespace

Position parse_fen(std::string_view text) {
    try {
        return read_fen_fields(split_words(trim(text)));
    } catch (const Error& cause) {
        throw Error("bad FEN {}: {}", quote(trim(text)), cause.what());
    }
}

void append_fen(std::string& text, const Position& position, CastlingNotation notation) {
    for (int rank = 7; rank >= 0; --rank) {
        append_fen_rank(text, position, rank);
        text += rank > 0 ? '/' : ' ';
    }
    text += position.side_to_move() == Color::white ? "w " : "b ";
    if (position.castling_rooks() == 0) {
        text += '-';
    } else {
        append_castling_rights(text, position, Color::white, notation);
        append_castling_rights(text, position, Color::black, notation);
    }
    text += ' ';
    text += position.en_passant() == Square::none ? "-" : square_name(position.en_passant());
    for (const int counter : {position.halfmove_clock(), position.fullmove_number()}) {
        text += ' ';
        text += fmt::format_int(counter).c_str();
    }
}

std::string to_fen(const Position& position, CastlingNotation notation) {
    std::string text;
    append_fen(text, position, notation);
    return text;
}

}  // namespace plyline::chess
