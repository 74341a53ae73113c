// Turns packed samples into the threat and pawn-pair rows of a sparse batch: active_relations(), made fast.
#pragma once

#include <array>
#include <vector>

#include "data/sample.h"
#include "nnue/sparse_batch.h"

namespace plyline::nnue {

class RelationRowWriter {
public:
    explicit RelationRowWriter(const FeatureSet& features);

    // Throws Error for a position with more than kMostRelations.
    void write(const data::Sample& sample, const WritableSparseBatch& batch, size_t index) const;

private:
    // A piece's four bits, whatever they hold.
    static constexpr size_t kPieceCodes = 16;

    // Of an attacker and its target, as a perspective sees them.
    struct Block {
        uint16_t first_row = 0;  // As stored.
        uint16_t is_mutual = 0;
        uint32_t first_line = 0;  // In lines_.
    };

    struct Board;
    struct Rows;

    void tabulate(chess::Piece attacker, const FeatureSet& features);
    size_t list_threats(const Board& board, chess::Bitboard attackers, uint16_t* threats) const;
    void add_threats(const Board& board, chess::Color color, Rows& rows) const;

    bool has_threats_;
    bool has_pawn_pairs_;
    uint16_t first_pair_row_;                   // As stored.
    std::array<uint8_t, 6> target_types_ = {};  // By the attacker's type, a bit for each type.
    std::array<Block, kPieceCodes * kPieceCodes> blocks_;
    // By attacker and square: what it reaches by sliding on an empty board, and by leaping.
    std::array<std::array<chess::Bitboard, 64>, kPieceCodes> slides_ = {};
    std::array<std::array<chess::Bitboard, 64>, kPieceCodes> leaps_ = {};
    // By the attacker's way of moving, its square and the target's: twice the line's number, plus 1 if it
    // leads to a higher square.
    std::vector<uint16_t> lines_;
};

}  // namespace plyline::nnue
