// The blocks of inputs that can follow a net's pieces: threats and pawn pairs.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "chess/position.h"

namespace plyline::nnue {

// Which attacks and defences count: Stockfish 18's choice, or the narrower one that followed it.
enum class Threats { none, sf18, sf_dev };

struct InputBlock {
    std::string_view name;
    uint32_t rows = 0;
    // Appends the active rows as one side sees them, numbered from `first_row`.
    void (*list_rows)(const chess::Position& position, chess::Color perspective, uint32_t first_row,
                      std::vector<uint32_t>& rows) = nullptr;
    uint32_t hash = 0;  // Stockfish's, where it has one.
    Threats threats = Threats::none;
};

// NOLINTBEGIN(readability-identifier-naming): they are constexpr where they are defined.
extern const InputBlock kThreats18;
extern const InputBlock kThreats;
extern const InputBlock kPawnPairs;
// NOLINTEND(readability-identifier-naming)

// A square's index xor these is its mirror image.
inline constexpr int kFlipFiles = 7;
inline constexpr int kFlipRanks = 56;

// What a square's index is xored with: the perspective plays up the board, its king on files a to d.
constexpr int relation_flip(chess::Color perspective, chess::Square king) {
    return (perspective == chess::Color::black ? kFlipRanks : 0) ^ (file_of(king) >= 4 ? kFlipFiles : 0);
}

// Pawns stand on 48 squares, from the second rank.
constexpr uint32_t pawn_number(bool is_enemy, int seen_square) {
    return (is_enemy ? 48 : 0) + seen_square - 8;
}

constexpr uint32_t pair_number(uint32_t one, uint32_t other) {
    const uint32_t high = std::max(one, other);
    return high * (high - 1) / 2 + std::min(one, other);
}

// A square's file and those beside it.
constexpr chess::Bitboard pawn_pair_band(chess::Square square) {
    const chess::Bitboard file = chess::file_squares(file_of(square));
    return file | (file << 1 & ~chess::file_squares(0)) | (file >> 1 & ~chess::file_squares(7));
}

}  // namespace plyline::nnue
