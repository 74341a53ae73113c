#include "data/sample.h"

#include "chess/exchange.h"

namespace plyline::data {

Sample make_sample(const Entry& entry) {
    const chess::Position& position = entry.position;
    const chess::Color us = position.side_to_move();
    const chess::Bitboard victims = entry.move.is_none() ? 0 : position.pieces(opposite(us));
    const int flags = index_of(us) | (chess::contains(victims, entry.move.to()) ? Sample::kLandsOnEnemy : 0) |
                      Sample::flag_of(entry.move.kind()) | Sample::flag_of(entry.labels);
    Sample sample = {.board = PackedBoard(position),
                     .score = entry.score,
                     .ply = entry.ply,
                     .kings = {position.king(chess::Color::white), position.king(chess::Color::black)}};
    sample.set_flags(flags);
    sample.set_result(entry.result);
    sample.set_clock(position.halfmove_clock());
    return sample;
}

void judge_exchange(Sample& sample, const chess::Position& position, chess::Move move, int threshold) {
    if (sample.is_tactical() && !exchange_reaches(position, move, threshold)) {
        sample.set_flags(sample.flags & ~Sample::kTactical);
    }
}

Sample make_judged_sample(const Entry& entry, SeeThreshold threshold) {
    Sample sample = make_sample(entry);
    if (threshold) {
        judge_exchange(sample, entry.position, entry.move, *threshold);
    }
    return sample;
}

// Only the few pieces that the king could see are unpacked.
bool Sample::in_check() const {
    const chess::Color us = side_to_move();
    const chess::Square target = king(us);
    const chess::Bitboard diagonal = bishop_attacks(target, board.occupied());
    const chess::Bitboard straight = rook_attacks(target, board.occupied());
    const std::array<chess::Bitboard, 6> checking_squares = {
        pawn_attacks(us, target), knight_attacks(target), diagonal, straight, diagonal | straight, 0};
    chess::Bitboard checkers = 0;
    for (const chess::Square square :
         chess::SquaresOf((diagonal | straight | knight_attacks(target)) & board.occupied())) {
        const chess::Piece piece = board.piece_on(square);
        const auto is_enemy = static_cast<chess::Bitboard>(color_of(piece) != us);
        checkers |= checking_squares[index_of(type_of(piece))] & is_enemy << index_of(square);
    }
    return checkers != 0;
}

}  // namespace plyline::data
