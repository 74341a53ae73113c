// The squares that a piece attacks, from tables made at compile time.
//
// Sliders use "kindergarten" look-ups: a multiplication gathers the six inner squares of one line into an
// index. That needs no special instruction, and its 8 KB stay in the first-level cache beside a net's
// weights.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "chess/bitboard.h"

namespace plyline::chess {

struct AttackTables {
    using BySquare = std::array<Bitboard, 64>;

    std::array<BySquare, 2> pawn;
    BySquare knight;
    BySquare king;
    // The lines through a square, without the square itself.
    BySquare diagonal;
    BySquare antidiagonal;
    // By the slider's file and crossing_index(): the files that it reaches, on every rank.
    std::array<std::array<Bitboard, 64>, 8> files_reached;
    // By the slider's rank and a_file_index(): the squares of the a-file that it reaches.
    std::array<std::array<Bitboard, 64>, 8> a_file_reached;

    // For the pieces on a line that has at most one square on each file.
    static constexpr size_t crossing_index(Bitboard blockers) { return (blockers * file_squares(1)) >> 58; }

    static constexpr size_t a_file_index(Bitboard blockers) {
        constexpr Bitboard kDiagonalC2ToH7 = 0x0080402010080400;
        return ((blockers & file_squares(0)) * kDiagonalC2ToH7) >> 58;
    }

    constexpr Bitboard along(Bitboard line, Square from, Bitboard occupied) const {
        return line & files_reached[file_of(from)][crossing_index(occupied & line)];
    }
};

extern const AttackTables attack_tables;

inline Bitboard pawn_attacks(Color color, Square from) {
    return attack_tables.pawn[index_of(color)][index_of(from)];
}
inline Bitboard knight_attacks(Square from) {
    return attack_tables.knight[index_of(from)];
}
inline Bitboard king_attacks(Square from) {
    return attack_tables.king[index_of(from)];
}

inline Bitboard bishop_attacks(Square from, Bitboard occupied) {
    return attack_tables.along(attack_tables.diagonal[index_of(from)], from, occupied) |
           attack_tables.along(attack_tables.antidiagonal[index_of(from)], from, occupied);
}

inline Bitboard rook_attacks(Square from, Bitboard occupied) {
    const int file = file_of(from);
    const int rank = rank_of(from);
    const Bitboard on_file = attack_tables.a_file_reached[rank][AttackTables::a_file_index(occupied >> file)]
                             << file;
    return on_file | attack_tables.along(rank_squares(rank), from, occupied);
}

inline Bitboard queen_attacks(Square from, Bitboard occupied) {
    return bishop_attacks(from, occupied) | rook_attacks(from, occupied);
}

// For any piece but a pawn.
inline Bitboard attacks(PieceType type, Square from, Bitboard occupied) {
    switch (type) {
        case PieceType::knight:
            return knight_attacks(from);
        case PieceType::bishop:
            return bishop_attacks(from, occupied);
        case PieceType::rook:
            return rook_attacks(from, occupied);
        case PieceType::queen:
            return queen_attacks(from, occupied);
        default:
            return king_attacks(from);
    }
}

// The whole rank, file or diagonal through two different squares, or nothing if there is none.
inline Bitboard line_through(Square one, Square other) {
    for (const Bitboard line :
         {rank_squares(rank_of(one)), file_squares(file_of(one)), attack_tables.diagonal[index_of(one)],
          attack_tables.antidiagonal[index_of(one)]}) {
        if (contains(line, other)) {
            return line | bit(one);
        }
    }
    return 0;
}

// By the ranks and 7 plus the files from a square to a higher one: those between, counted from the lower.
inline constexpr std::array<std::array<Bitboard, 15>, 8> kSquaresBetween = [] {
    std::array<std::array<Bitboard, 15>, 8> table = {};
    for (const auto& [ranks, files] :
         {std::array{0, 1}, std::array{1, -1}, std::array{1, 0}, std::array{1, 1}}) {
        Bitboard passed = 0;
        for (int steps = 1; steps < 8; ++steps) {
            const int rank_distance = steps * ranks;
            table[rank_distance][7 + steps * files] = passed;
            passed |= Bitboard{1} << steps * (8 * ranks + files);
        }
    }
    return table;
}();

// The squares strictly between two on that line.
inline Bitboard between(Square one, Square other) {
    const int low = std::min(index_of(one), index_of(other));
    const int high = index_of(one) + index_of(other) - low;
    return kSquaresBetween[(high >> 3) - (low >> 3)][7 + (high & 7) - (low & 7)] << low;
}

}  // namespace plyline::chess
