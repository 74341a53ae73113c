// The tables that number threats, for a board that is already turned so that the perspective plays White.
// A row is first_row + the number of the line from the attacker's square to the target's.
#pragma once

#include <array>
#include <cstdint>

#include "chess/attacks.h"
#include "nnue/model/input_blocks.h"

namespace plyline::nnue {

struct ThreatNumbering {
    static constexpr uint32_t kNoRows = 0xFFFFFFFF;
    static constexpr size_t kPieces = 12;

    explicit ThreatNumbering(Threats threats);

    // `to` must be among the attacker's reach from `from`.
    uint32_t line_number(chess::Piece attacker, chess::Square from, chess::Square to) const {
        return first_line[index_of(attacker)][index_of(from)] +
               chess::count(reach[index_of(attacker)][index_of(from)] & squares_below(to));
    }

    std::array<std::array<uint32_t, kPieces>, kPieces> first_row = {};  // By attacker and target.
    // By attacker and square: its attacks on an empty board, and how many it has from all lower squares.
    std::array<std::array<chess::Bitboard, 64>, kPieces> reach = {};
    std::array<std::array<uint16_t, 64>, kPieces> first_line = {};
};

const ThreatNumbering& threat_numbering(Threats threats);

inline chess::Bitboard attacks_of(chess::Piece piece, chess::Square from, chess::Bitboard occupied) {
    return type_of(piece) == chess::PieceType::pawn ? pawn_attacks(color_of(piece), from)
                                                    : attacks(type_of(piece), from, occupied);
}

// Two pieces of one type attack each other, unless they are pawns of one colour. Such a threat is counted
// only from the higher square.
inline bool is_mutual(chess::Piece attacker, chess::Piece target) {
    return type_of(attacker) == type_of(target) &&
           (type_of(attacker) != chess::PieceType::pawn || attacker != target);
}

}  // namespace plyline::nnue
