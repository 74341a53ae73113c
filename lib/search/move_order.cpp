#include "search/move_order.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "chess/exchange.h"

namespace plyline::search {
namespace {

constexpr int kKillerRank = 1 << 15;
constexpr int kCaptureRank = 1 << 16;
constexpr int kHashMoveRank = 1 << 17;

// The most valuable victim first, and for each the cheapest attacker.
int rank_capture(const chess::Position& position, chess::Move move) {
    const int rank = material_gain(position, move) - index_of(type_of(position.piece_on(move.from())));
    const bool is_underpromotion =
        move.kind() == chess::MoveKind::promotion && move.promotion() != chess::PieceType::queen;
    return rank + (is_underpromotion || !exchange_reaches(position, move, 0) ? -kCaptureRank : kCaptureRank);
}

}  // namespace

void MoveHistory::reward(const chess::Position& position, chess::Move move, int bonus) {
    int16_t& score = scores_[index_of(position.piece_on(move.from()))][index_of(move.to())];
    score = static_cast<int16_t>(score + bonus - score * std::abs(bonus) / kLargest);
}

MovePicker::MovePicker(const chess::Position& position, chess::MoveList& moves, const MoveHistory& history,
                       chess::Move hash_move, chess::Move killer)
    : moves_(moves) {
    for (size_t index = 0; index < moves.size(); ++index) {
        const chess::Move move = moves[index];
        if (move == hash_move) {
            ranks_[index] = kHashMoveRank;
        } else if (!is_quiet(position, move)) {
            ranks_[index] = rank_capture(position, move);
        } else {
            ranks_[index] = move == killer ? kKillerRank : history.score(position, move);
        }
    }
}

// Most nodes try only a few of their moves, so picking each beats sorting them all.
chess::Move MovePicker::next() {
    if (taken_ == moves_.size()) {
        return {};
    }
    const size_t best =
        std::max_element(ranks_.begin() + taken_, ranks_.begin() + moves_.size()) - ranks_.begin();
    std::swap(ranks_[taken_], ranks_[best]);
    std::swap(moves_[taken_], moves_[best]);
    return moves_[taken_++];
}

}  // namespace plyline::search
