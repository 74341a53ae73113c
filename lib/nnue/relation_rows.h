// Turns packed samples into the threat, pawn-pair and clock rows of a sparse batch: active_relations(), made
// fast. Any other list of blocks takes the plain way.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "data/sample.h"
#include "nnue/sparse_batch.h"

namespace plyline::nnue {

class RelationRowWriter {
public:
    explicit RelationRowWriter(const FeatureSet& features);

    // Stops before the first position with more than kMostRelations. Returns how many it wrote.
    size_t write(std::span<const data::Sample> run, const WritableSparseBatch& batch, size_t first) const;

private:
    // A piece's four bits, whatever they hold.
    static constexpr size_t kPieceCodes = 16;

    // Of an attacker and its target, as a perspective sees them.
    struct Block {
        uint16_t first_row = 0;  // As stored.
        uint16_t is_mutual = 0;
        uint32_t first_line = 0;  // In lines_.
    };

    using ByType = std::array<chess::Bitboard, 8>;  // Two to spare, for whole vectors.

    struct Board;
    struct Attackers;
    struct Rows;

    void tabulate(chess::Piece attacker, const FeatureSet& features);
    void list_attackers(const Board& board, chess::Color color, Attackers& attackers) const;
    void add_threats(const Board& board, Attackers& attackers, Rows& rows) const;
    void add_all_threats(Board& board, Rows& rows) const;
    size_t write_run(std::span<const data::Sample> run, const WritableSparseBatch& batch, size_t first) const;
    size_t write_run_with_bmi2(std::span<const data::Sample> run, const WritableSparseBatch& batch,
                               size_t first) const;

    size_t write_plainly(std::span<const data::Sample> run, const WritableSparseBatch& batch,
                         size_t first) const;

    FeatureSet features_;
    bool has_threats_;
    bool has_pawn_pairs_;
    bool is_tuned_;
    uint16_t first_pair_row_;  // As stored, like the next.
    uint16_t first_clock_row_ = 0;
    std::vector<uint8_t> first_plies_;      // Empty without a clock.
    std::array<ByType, 6> is_target_ = {};  // By the target's type and the attacker's: all ones, or 0.
    std::array<Block, kPieceCodes * kPieceCodes> blocks_;
    // By attacker and square: what it reaches by sliding on an empty board, and by leaping.
    std::array<std::array<chess::Bitboard, 64>, kPieceCodes> slides_ = {};
    std::array<std::array<chess::Bitboard, 64>, kPieceCodes> leaps_ = {};
    // By the attacker's way of moving, its square and the target's: twice the line's number, plus 1 if it
    // leads to a higher square.
    std::vector<uint16_t> lines_;
};

}  // namespace plyline::nnue
