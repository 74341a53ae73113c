// Which rows the threats and the pawn pairs of a position make active.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "chess/position.h"
#include "nnue/feature_index.h"

namespace plyline::nnue {

// How one perspective numbers relations. It changes only when its king crosses the middle of the board.
class RelationIndex {
public:
    RelationIndex() = default;
    RelationIndex(const FeatureSet& features, chess::Color perspective, chess::Square king);

    // For a piece that attacks or defends another. Nothing if the set has no row for that, or counts it from
    // the other end.
    std::optional<uint32_t> threat_row(chess::Piece attacker, chess::Square from, chess::Piece target,
                                       chess::Square to) const;

    // For two pawns on the same or neighbouring files, in either order.
    uint32_t pawn_pair_row(chess::Piece one, chess::Square one_square, chess::Piece other,
                           chess::Square other_square) const;

    bool operator==(const RelationIndex&) const = default;

private:
    Threats threats_ = Threats::none;
    uint32_t first_pair_row_ = 0;
    chess::Color perspective_ = chess::Color::white;
    int square_flip_ = 0;
};

// Threats and then pawn pairs; none for a set without relations.
std::vector<uint32_t> active_relations(const FeatureSet& features, const chess::Position& position,
                                       chess::Color perspective);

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
