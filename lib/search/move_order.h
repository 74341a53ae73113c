// The order in which a search tries moves: the likeliest to refute first.
#pragma once

#include <array>
#include <cstdint>

#include "chess/move_generation.h"

namespace plyline::search {

inline bool is_quiet(const chess::Position& position, chess::Move move) {
    return !position.is_capture(move) && move.kind() != chess::MoveKind::promotion;
}

// How well each quiet move has done so far, by its piece and target.
class MoveHistory {
public:
    static constexpr int kLargest = 1 << 14;

    int score(const chess::Position& position, chess::Move move) const {
        return scores_[index_of(position.piece_on(move.from()))][index_of(move.to())];
    }

    // A negative bonus is a penalty. Scores stay within plus or minus kLargest.
    void reward(const chess::Position& position, chess::Move move, int bonus);

private:
    std::array<std::array<int16_t, 64>, 12> scores_{};
};

// The hash table's move, captures and promotions that lose nothing, the move that refuted a sibling, quiet
// moves by their history, and last the captures that lose material.
class MovePicker {
public:
    MovePicker(const chess::Position& position, chess::MoveList& moves, const MoveHistory& history,
               chess::Move hash_move, chess::Move killer);

    // No move at the end.
    chess::Move next();

    // Of the move that next() gave last.
    bool is_losing_capture() const { return ranks_[taken_ - 1] < -MoveHistory::kLargest; }

private:
    chess::MoveList& moves_;
    std::array<int, chess::MoveList::kCapacity> ranks_;
    size_t taken_ = 0;
};

}  // namespace plyline::search
