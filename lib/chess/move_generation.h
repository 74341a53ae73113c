// The legal moves of a position.
#pragma once

#include <array>
#include <cstddef>

#include "chess/position.h"

namespace plyline::chess {

class MoveList {
public:
    // Fifteen queens and a king, which defect() allows, have fewer moves than this.
    static constexpr size_t kCapacity = 416;

    MoveList() {}  // NOLINT(modernize-use-equals-default): the union leaves the slots unwritten.

    void add(Move move) { moves[size_++] = move; }
    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    Move& operator[](size_t index) { return moves[index]; }
    Move operator[](size_t index) const { return moves[index]; }
    Move* begin() { return moves.data(); }
    Move* end() { return moves.data() + size_; }
    const Move* begin() const { return moves.data(); }
    const Move* end() const { return moves.data() + size_; }

private:
    size_t size_ = 0;
    union {
        std::array<Move, kCapacity> moves;
    };
};

MoveList legal_moves(const Position& position);

// The legal captures and promotions, in check or not.
MoveList legal_captures_and_promotions(const Position& position);

// Usually much faster than listing them.
bool has_legal_move(const Position& position);

}  // namespace plyline::chess
