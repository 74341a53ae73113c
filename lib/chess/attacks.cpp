#include "chess/attacks.h"

namespace plyline::chess {
namespace {

constexpr Bitboard square_if_on_board(int file, int rank) {
    return file >= 0 && file < 8 && rank >= 0 && rank < 8 ? bit(make_square(file, rank)) : 0;
}

// What a slider reaches in one direction and in the opposite one.
constexpr Bitboard slide(Square from, int file_step, int rank_step, Bitboard occupied) {
    Bitboard reached = 0;
    for (const int sign : {1, -1}) {
        for (int distance = sign;; distance += sign) {
            const Bitboard next = square_if_on_board(file_of(from) + distance * file_step,
                                                     rank_of(from) + distance * rank_step);
            reached |= next;
            if ((next & ~occupied) == 0) {
                break;
            }
        }
    }
    return reached;
}

// One jump of that shape, in each of its reflections.
constexpr Bitboard leap(Square from, int one_way, int other_way) {
    Bitboard reached = 0;
    for (const int first : {one_way, -one_way}) {
        for (const int second : {other_way, -other_way}) {
            reached |= square_if_on_board(file_of(from) + first, rank_of(from) + second);
            reached |= square_if_on_board(file_of(from) + second, rank_of(from) + first);
        }
    }
    return reached;
}

constexpr AttackTables make_attack_tables() {
    AttackTables tables{};
    for (int index = 0; index < 64; ++index) {
        const Square from = square_at(index);
        const Bitboard corners = leap(from, 1, 1);
        tables.pawn[index_of(Color::white)][index] = corners & ~squares_below(from);
        tables.pawn[index_of(Color::black)][index] = corners & squares_below(from);
        tables.knight[index] = leap(from, 1, 2);
        tables.king[index] = corners | leap(from, 1, 0);
        tables.diagonal[index] = slide(from, 1, 1, 0);
        tables.antidiagonal[index] = slide(from, 1, -1, 0);
    }
    for (Bitboard inner = 0; inner < 64; ++inner) {
        const Bitboard on_first_rank = inner << 1;
        Bitboard on_a_file = 0;
        for (const Square blocker : SquaresOf(on_first_rank)) {
            on_a_file |= bit(make_square(0, file_of(blocker)));
        }
        for (int place = 0; place < 8; ++place) {
            tables.files_reached[place][AttackTables::crossing_index(on_first_rank)] =
                slide(make_square(place, 0), 1, 0, on_first_rank) * file_squares(0);
            tables.a_file_reached[place][AttackTables::a_file_index(on_a_file)] =
                slide(make_square(0, place), 0, 1, on_a_file);
        }
    }
    return tables;
}

}  // namespace

constinit const AttackTables attack_tables = make_attack_tables();

}  // namespace plyline::chess
