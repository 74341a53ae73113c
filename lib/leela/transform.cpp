#include "leela/transform.h"

#include <array>

#include "core/bytes.h"

namespace plyline::leela {
namespace {

using chess::Bitboard;

// (file, rank) becomes (7 - rank, 7 - file): blocks of four, two and one squares trade places.
Bitboard transposed(Bitboard squares) {
    const auto trade = [&squares](Bitboard lower, int distance) {
        const Bitboard differing = (squares ^ squares >> distance) & lower;
        squares ^= differing | differing << distance;
    };
    trade(0x000000000F0F0F0F, 36);
    trade(0x0000333300003333, 18);
    trade(0x0055005500550055, 9);
    return squares;
}

// For a king on the diagonal, where the other pieces decide.
bool is_smaller_transposed(const chess::Position& position, Transform so_far) {
    using enum chess::PieceType;
    const chess::Color mover = position.side_to_move();
    const std::array sets = {position.occupied(),    position.pieces(mover), position.pieces(king),
                             position.pieces(queen), position.pieces(rook),  position.pieces(knight),
                             position.pieces(bishop)};
    for (const Bitboard set : sets) {
        const Bitboard placed = so_far.apply(in_frame_of(mover, set));
        if (transposed(placed) != placed) {
            return transposed(placed) < placed;
        }
    }
    return false;
}

}  // namespace

Bitboard Transform::apply_steps(Bitboard squares) const {
    squares = (steps & kFlip) != 0 ? reverse_files(squares) : squares;
    squares = (steps & kMirror) != 0 ? swap_bytes(squares) : squares;
    return (steps & kTranspose) != 0 ? transposed(squares) : squares;
}

Bitboard Transform::undo(Bitboard squares) const {
    squares = (steps & kTranspose) != 0 ? transposed(squares) : squares;
    squares = (steps & kMirror) != 0 ? swap_bytes(squares) : squares;
    return (steps & kFlip) != 0 ? reverse_files(squares) : squares;
}

Transform canonical_transform(const chess::Position& position) {
    Transform transform;
    if (position.castling_rooks() != 0) {
        return transform;
    }
    const chess::Color mover = position.side_to_move();
    const chess::Square king = in_frame_of(mover, position.king(mover));
    if (chess::file_of(king) < 4) {
        transform.steps |= Transform::kFlip;
    }
    if (position.pieces(chess::PieceType::pawn) != 0) {
        return transform;
    }
    if (chess::rank_of(king) >= 4) {
        transform.steps |= Transform::kMirror;
    }
    const chess::Square placed = transform.apply(king);
    const int diagonal = chess::file_of(placed) + chess::rank_of(placed);
    if (diagonal > 7 || (diagonal == 7 && is_smaller_transposed(position, transform))) {
        transform.steps |= Transform::kTranspose;
    }
    return transform;
}

}  // namespace plyline::leela
