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

// How many squares a character of a FEN's board stands for. It is 0 for a slash and for what has no meaning.
constexpr std::array<uint8_t, 256> kLetterWidths = [] {
    std::array<uint8_t, 256> widths = {};
    for (const char letter : kPieceLetters) {
        widths[static_cast<unsigned char>(letter)] = 1;
    }
    for (uint8_t width = 1; width <= 8; ++width) {
        widths['0' + width] = width;
    }
    return widths;
}();

size_t width_of_letter(char letter) {
    return kLetterWidths[static_cast<unsigned char>(letter)];
}

[[noreturn]] void refuse_fen_board(std::string_view text) {
    const std::vector<std::string_view> ranks = split(text, '/');
    for (size_t row = 0; row < ranks.size() && ranks.size() == 8; ++row) {
        size_t squares = 0;
        for (const char letter : ranks[row]) {
            if (width_of_letter(letter) == 0) {
                throw Error("{} is not a piece", quote({&letter, 1}));
            }
            squares += width_of_letter(letter);
        }
        if (squares != 8) {
            throw Error("rank {} has {} squares", 8 - row, squares);
        }
    }
    throw Error("the board has {} ranks", ranks.size());
}

// No branch depends on a character, since boards are unpredictable. Places count from a8.
void read_fen_board(std::string_view text, Position& position) {
    std::array<Piece, 64> board;
    board.fill(Piece::none);
    size_t place = 0;
    size_t next_slash = 8;
    size_t faults = 0;
    for (const char letter : text) {
        const size_t width = width_of_letter(letter);
        const auto is_slash = static_cast<size_t>(letter == '/');
        board[place % 64 ^ 56] = piece_of_letter(letter);
        faults |= (is_slash & static_cast<size_t>(place == next_slash)) ^ static_cast<size_t>(width == 0);
        next_slash += 8 * is_slash;
        place += width;
    }
    if (faults != 0 || place != 64 || next_slash != 64) {
        refuse_fen_board(text);
    }
    position.set_board(board);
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

Position read_fen_fields(std::string_view text) {
    std::array<std::string_view, 6> fields;
    std::string_view rest = text;
    for (std::string_view& field : fields) {
        field = take_word(rest);
    }
    if (fields[3].empty() || !trim(rest).empty()) {
        throw Error("it needs 4 to 6 fields and has {}", split_words(text).size());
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
    if (!fields[4].empty()) {
        position.set_halfmove_clock(read_fen_counter(fields[4], "halfmove clock"));
    }
    if (!fields[5].empty()) {
        position.set_fullmove_number(read_fen_counter(fields[5], "move number"));
    }
    return position;
}

// A digit is always written, and is kept only if it is not 0.
void append_fen_board(std::string& text, const Position& position) {
    std::array<char, 8 * 9 + 1> letters;
    char* end = letters.data();
    for (int rank = 7; rank >= 0; --rank) {
        int next_file = 0;
        const auto put_at = [&](int file, char letter) {
            *end = static_cast<char>('0' + file - next_file);
            end += static_cast<int>(file > next_file);
            *end++ = letter;
            next_file = file + 1;
        };
        for (const Square square : SquaresOf(position.occupied() & rank_squares(rank))) {
            put_at(file_of(square), letter_of(position.piece_on(square)));
        }
        put_at(8, rank > 0 ? '/' : ' ');
    }
    text.append(letters.data(), end);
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
        return read_fen_fields(text);
    } catch (const Error& cause) {
        throw Error("bad FEN {}: {}", quote(trim(text)), cause.what());
    }
}

void append_fen(std::string& text, const Position& position, CastlingNotation notation) {
    append_fen_board(text, position);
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
        const fmt::format_int digits(counter);
        text.append(digits.data(), digits.size());
    }
}

std::string to_fen(const Position& position, CastlingNotation notation) {
    constexpr size_t kUsualLength = 88;
    std::string text;
    text.reserve(kUsualLength);
    append_fen(text, position, notation);
    return text;
}

}  // namespace plyline::chess
