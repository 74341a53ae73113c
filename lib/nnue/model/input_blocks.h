// The blocks of inputs that can follow a net's pieces: threats, pawn pairs and the halfmove clock.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "chess/position.h"
#include "nnue/model/threat_numbering.h"

namespace plyline::nnue {

// In the order in which a description's blocks are numbered.
enum class BlockKind { threats, pawn_pairs, clock, other };

struct InputBlock {
    std::string name;  // Blocks that number any row differently have different names.
    uint32_t rows = 0;
    // Appends the active rows as one side sees them, numbered from `first_row`.
    std::function<void(const chess::Position& position, chess::Color perspective, uint32_t first_row,
                       std::vector<uint32_t>& rows)>
        list_rows;
    BlockKind kind = BlockKind::other;
    uint32_t hash = 0;  // Stockfish's, where it has one.
    std::shared_ptr<const ThreatNumbering> threats;
    std::vector<uint8_t> first_plies;  // Of the clock's rows, rising.
};

InputBlock threat_block(const ThreatTable& table);
InputBlock pawn_pair_block();
InputBlock clock_block(std::vector<uint8_t> first_plies);

// 0 for none, or else one more than the row.
inline uint32_t clock_rows_begun(std::span<const uint8_t> first_plies, unsigned clock) {
    return static_cast<uint32_t>(std::ranges::upper_bound(first_plies, clock) - first_plies.begin());
}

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
