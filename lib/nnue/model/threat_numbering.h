// Which attacks and defences a net has rows for, and the tables that number them, for a board that is already
// turned so that the perspective plays White. A row is first_row + the number of the line from the attacker's
// square to the target's.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "chess/attacks.h"

namespace plyline::nnue {

inline constexpr std::string_view kTypeLetters = "pnbrqk";

struct ThreatTable {
    // Takes the letters of each attacker's targets, the pawn's first.
    static constexpr ThreatTable of_letters(const std::array<std::string_view, 6>& letters) {
        ThreatTable table;
        for (size_t attacker = 0; attacker < letters.size(); ++attacker) {
            for (const char letter : letters[attacker]) {
                table.targets[attacker] |= static_cast<uint8_t>(1U << kTypeLetters.find(letter));
            }
        }
        return table;
    }

    // Two pieces of one type attack each other, unless they are pawns of one colour. Most engines count such
    // a threat only from the higher square.
    bool counts_one_way(chess::Piece attacker, chess::Piece target) const {
        return !counts_both_ways && type_of(attacker) == type_of(target) &&
               (type_of(attacker) != chess::PieceType::pawn || attacker != target);
    }

    bool operator==(const ThreatTable&) const = default;

    std::array<uint8_t, 6> targets = {};  // By the attacker's type, a bit for each type of target.
    bool counts_both_ways = false;
};

inline constexpr auto kThreatsOf18 =
    ThreatTable::of_letters({"pnr", "pnbrqk", "pnbrk", "pnbrk", "pnbrqk", "pnbr"});
inline constexpr auto kThreatsOf19 = ThreatTable::of_letters({"nr", "pnbrq", "pnbr", "pnbr", "pnbrq", ""});

// By the attacker's side, its type, the target's side, its type, and the line, as Stockfish numbers them.
struct ThreatNumbering {
    static constexpr uint32_t kNoRows = 0xFFFFFFFF;
    static constexpr size_t kPieces = 12;

    explicit ThreatNumbering(const ThreatTable& threats);

    // `to` must be among the attacker's reach from `from`.
    uint32_t line_number(chess::Piece attacker, chess::Square from, chess::Square to) const {
        return first_line[index_of(attacker)][index_of(from)] +
               chess::count(reach[index_of(attacker)][index_of(from)] & squares_below(to));
    }

    // The rows in Halogen's order: by the attacker's type, side and square, and then the target's.
    std::vector<uint32_t> rows_by_square() const;

    ThreatTable table;
    uint32_t rows = 0;
    std::array<std::array<uint32_t, kPieces>, kPieces> first_row = {};  // By attacker and target.
    // By attacker and square: its attacks on an empty board, and how many it has from all lower squares.
    std::array<std::array<chess::Bitboard, 64>, kPieces> reach = {};
    std::array<std::array<uint16_t, 64>, kPieces> first_line = {};
};

inline chess::Bitboard attacks_of(chess::Piece piece, chess::Square from, chess::Bitboard occupied) {
    return type_of(piece) == chess::PieceType::pawn ? pawn_attacks(color_of(piece), from)
                                                    : attacks(type_of(piece), from, occupied);
}

}  // namespace plyline::nnue
