#include "chess/fen.h"

#include <algorithm>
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

// A board is read into rows of 16 places, of which a slash takes the second 8. The bits above the place count
// the slashes.
constexpr uint32_t kSlashCount = 1 << 16;
constexpr auto kSlashMark = static_cast<Piece>(0xFF);

struct LetterMeaning {
    uint32_t step = 0;  // 0 if it has none.
    Piece piece = Piece::none;
};

constexpr std::array<LetterMeaning, 256> kLetterMeanings = [] {
    std::array<LetterMeaning, 256> meanings;
    for (const char letter : kPieceLetters) {
        meanings[static_cast<unsigned char>(letter)] = {1, piece_of_letter(letter)};
    }
    for (uint8_t width = 1; width <= 8; ++width) {
        meanings['0' + width] = {width};
    }
    meanings['/'] = {8 + kSlashCount, kSlashMark};
    return meanings;
}();

const LetterMeaning& meaning_of(char letter) {
    return kLetterMeanings[static_cast<unsigned char>(letter)];
}

// Says what is wrong with the number of fields, or else with the board.
[[noreturn, gnu::noinline]] void refuse_fen_form(std::string_view text) {
    const std::vector<std::string_view> fields = split_words(text);
    if (fields.size() < 4 || fields.size() > 6) {
        throw Error("it needs 4 to 6 fields and has {}", fields.size());
    }
    const std::vector<std::string_view> ranks = split(fields.front(), '/');
    for (size_t row = 0; row < ranks.size() && ranks.size() == 8; ++row) {
        size_t squares = 0;
        for (const char letter : ranks[row]) {
            if (meaning_of(letter).step == 0) {
                throw Error("{} is not a piece", quote({&letter, 1}));
            }
            squares += meaning_of(letter).step;
        }
        if (squares != 8) {
            throw Error("rank {} has {} squares", 8 - row, squares);
        }
    }
    throw Error("the board has {} ranks", ranks.size());
}

// Removes the board from the front of the text. False if it is not sound. Only the loop's end depends on a
// character, since boards are unpredictable.
bool take_fen_board(std::string_view& text, Position& position) {
    constexpr size_t kLongestBoard = 64 + 7;
    std::array<Piece, 128> places;
    places.fill(Piece::none);
    uint32_t steps = 0;
    size_t length = 0;
    for (const char letter : text.substr(0, kLongestBoard)) {
        const LetterMeaning meaning = meaning_of(letter);
        if (meaning.step == 0) {
            break;
        }
        places[steps % places.size()] = meaning.piece;
        steps += meaning.step;
        ++length;
    }
    text.remove_prefix(length);
    std::array<Piece, 64> board;
    uint64_t slashes_in_place = 0;
    for (size_t row = 0; row < 8; ++row) {
        std::copy_n(&places[16 * row], 8, &board[8 * (7 - row)]);
        slashes_in_place += static_cast<uint64_t>(places[16 * row + 8] == kSlashMark);
    }
    position.set_board(board);
    return is_between_words(text) && steps == 7 * (16 + kSlashCount) + 8 && slashes_in_place == 7;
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

[[gnu::flatten]] void read_fen_fields(std::string_view text, Position& position) {
    position = Position();
    std::string_view rest = trim(text);
    const bool has_board = take_fen_board(rest, position);
    const std::string_view mover = take_word(rest);
    const std::string_view rights = take_word(rest);
    const std::string_view passed = take_word(rest);
    const std::string_view clock = take_word(rest);
    const std::string_view move_number = take_word(rest);
    if (!has_board || passed.empty() || !rest.empty()) {
        refuse_fen_form(text);
    }
    if (mover != "w" && mover != "b") {
        throw Error("the side to move is {}, not w or b", quote(mover));
    }
    position.set_side_to_move(mover == "w" ? Color::white : Color::black);
    refuse_defect(position);
    if (rights != "-") {
        for (const char letter : rights) {
            read_castling_right(letter, position);
        }
        refuse_defect(position);
    }
    if (passed != "-") {
        const std::optional<Square> target = parse_square(passed);
        if (!target || (rank_of(*target) != 2 && rank_of(*target) != 5)) {
            throw Error("{} is not an en-passant square", quote(passed));
        }
        position.set_en_passant(*target);
    }
    if (!clock.empty()) {
        position.set_halfmove_clock(read_fen_counter(clock, "halfmove clock"));
    }
    if (!move_number.empty()) {
        position.set_fullmove_number(read_fen_counter(move_number, "move number"));
    }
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
    Position position;
    read_fen(text, position);
    return position;
}

void read_fen(std::string_view text, Position& position) {
    try {
        read_fen_fields(text, position);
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
