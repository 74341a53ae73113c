#include "leela/policy_map.h"

#include <algorithm>
#include <cstdlib>

namespace plyline::leela {
namespace {

using chess::PieceType;
using chess::Square;

struct PolicyMove {
    Square from = Square::a1;
    Square to = Square::a1;
    PieceType promotion = PieceType::knight;  // Also for a move that promotes nothing.
};

struct Direction {
    int files = 0;
    int ranks = 0;
    bool operator==(const Direction&) const = default;
};

// Both in the order of the head's planes.
constexpr std::array<Direction, 8> kQueenDirections = {
    {{0, 1}, {1, 1}, {1, 0}, {1, -1}, {0, -1}, {-1, -1}, {-1, 0}, {-1, 1}}};
constexpr std::array<Direction, 8> kKnightJumps = {
    {{1, 2}, {2, 1}, {2, -1}, {1, -2}, {-1, -2}, {-2, -1}, {-2, 1}, {-1, 2}}};
constexpr int kFirstKnightPlane = 56;
constexpr int kFirstPromotionPlane = 64;
constexpr std::array kPromotionsInList = {PieceType::queen, PieceType::rook, PieceType::bishop};
constexpr std::array kPromotionsInHead = {PieceType::rook, PieceType::bishop, PieceType::queen};

template <typename List, typename Item>
int place_in(const List& list, Item item) {
    return static_cast<int>(std::ranges::find(list, item) - list.begin());
}

int head_plane(PolicyMove move) {
    const Direction step = {chess::file_of(move.to) - chess::file_of(move.from),
                            chess::rank_of(move.to) - chess::rank_of(move.from)};
    if (move.promotion != PieceType::knight) {
        return kFirstPromotionPlane + 3 * (step.files + 1) + place_in(kPromotionsInHead, move.promotion);
    }
    if (std::abs(step.files * step.ranks) == 2) {
        return kFirstKnightPlane + place_in(kKnightJumps, step);
    }
    const int distance = std::max(std::abs(step.files), std::abs(step.ranks));
    const Direction direction = {step.files / distance, step.ranks / distance};
    return 7 * place_in(kQueenDirections, direction) + distance - 1;
}

uint16_t attention_offset(PolicyMove move) {
    if (move.promotion == PieceType::knight) {
        return static_cast<uint16_t>(64 * index_of(move.from) + index_of(move.to));
    }
    return static_cast<uint16_t>(64 * 64 + 24 * file_of(move.from) + 3 * file_of(move.to) +
                                 place_in(kPromotionsInList, move.promotion));
}

struct PolicyTables {
    std::array<PolicyMove, kPolicySize> moves;
    std::array<uint16_t, kPolicySize> head_offsets = {};
    std::array<uint16_t, kPolicySize> attention_offsets = {};
    std::array<std::array<uint16_t, 64>, 64> plain_index = {};
    std::array<std::array<uint16_t, 8>, 8> queen_promotion_index = {};  // By the two files.

    PolicyTables() {
        uint16_t next = 0;
        for (const Square from : chess::SquaresOf(~chess::Bitboard{0})) {
            for (const Square to :
                 chess::SquaresOf(chess::queen_attacks(from, 0) | chess::knight_attacks(from))) {
                plain_index[index_of(from)][index_of(to)] = next;
                moves[next++] = {from, to};
            }
        }
        for (const Square from : chess::SquaresOf(chess::rank_squares(6))) {
            for (const Square to : chess::SquaresOf(chess::king_attacks(from) & chess::rank_squares(7))) {
                queen_promotion_index[file_of(from)][file_of(to)] = next;
                for (const PieceType piece : kPromotionsInList) {
                    moves[next++] = {from, to, piece};
                }
            }
        }
        std::ranges::transform(moves, head_offsets.begin(), [](PolicyMove move) {
            return static_cast<uint16_t>(64 * head_plane(move) + index_of(move.from));
        });
        std::ranges::transform(moves, attention_offsets.begin(), attention_offset);
    }
};

const PolicyTables& policy_tables() {
    static const PolicyTables tables;
    return tables;
}

}  // namespace

uint16_t policy_index(chess::Move move, chess::Color mover, Transform transform) {
    const Square from = transform.apply(in_frame_of(mover, move.from()));
    const Square to = transform.apply(in_frame_of(mover, move.to()));
    if (move.promotion() == PieceType::knight) {
        return policy_tables().plain_index[index_of(from)][index_of(to)];
    }
    return static_cast<uint16_t>(policy_tables().queen_promotion_index[file_of(from)][file_of(to)] +
                                 place_in(kPromotionsInList, move.promotion()));
}

std::optional<chess::Move> move_of_index(const chess::Position& position, size_t index, Transform transform) {
    if (index >= kPolicySize) {
        return std::nullopt;
    }
    const PolicyMove listed = policy_tables().moves[index];
    const Square from = in_frame_of(position.side_to_move(), transform.undo(listed.from));
    const Square to = in_frame_of(position.side_to_move(), transform.undo(listed.to));
    using enum chess::MoveKind;
    for (const chess::MoveKind kind : {plain, promotion, castling, en_passant}) {
        const chess::Move move(from, to, kind, listed.promotion);
        if (position.is_legal(move)) {
            return move;
        }
    }
    return std::nullopt;
}

const std::array<uint16_t, kPolicySize>& policy_head_offsets() {
    return policy_tables().head_offsets;
}

const std::array<uint16_t, kPolicySize>& attention_policy_offsets() {
    return policy_tables().attention_offsets;
}

}  // namespace plyline::leela
