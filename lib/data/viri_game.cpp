#include "data/viri_game.h"

#include <utility>

#include "data/entry_checks.h"
#include "data/reach.h"

namespace plyline::data {
namespace {

bool is_possible_plain_move(const chess::Position& position, ViriPly ply, const ReachTable& reaches) {
    const chess::Bitboard ours = position.pieces(position.side_to_move());
    if (!contains(ours, ply.from())) [[unlikely]] {
        return false;
    }
    constexpr chess::Bitboard kBackRanks = back_rank(chess::Color::white) | back_rank(chess::Color::black);
    const chess::Piece mover = position.piece_on(ply.from());
    const auto is_pawn = static_cast<chess::Bitboard>(type_of(mover) == chess::PieceType::pawn);
    const Reach& reach = reaches[index_of(mover)][index_of(ply.from())];
    const chess::Bitboard occupied = position.occupied();
    const chess::Bitboard targets = (reach.to_empty & ~occupied) | (reach.to_enemy & occupied & ~ours);
    return contains(targets & ~position.pieces(chess::PieceType::king) & ~(kBackRanks * is_pawn), ply.to()) &&
           (between(ply.from(), ply.to()) & occupied) == 0;
}

}  // namespace

ViriPly ViriPly::of(const Entry& entry) {
    const chess::Move move = entry.move;
    const auto kind = std::ranges::find(kKinds, move.kind()) - kKinds.begin();
    return {static_cast<uint16_t>(kind << 14 | (index_of(move.promotion()) - 1) << 12 |
                                  index_of(move.to()) << 6 | index_of(move.from())),
            turn_score(entry.score, entry.position.side_to_move())};
}

Entry ViriGame::start() const {
    const Entry entry = MarlinCodec::entry(bytes_.data());
    if (entry.ply + plies() > size_t{UINT16_MAX} + 1) {
        throw Error("it goes on past ply {}", UINT16_MAX);
    }
    return entry;
}

void ViriGame::advance(Entry& entry, size_t index) const {
    if (index > 0) {
        entry.position.play(entry.move);
        entry.result = static_cast<int8_t>(-entry.result);
        ++entry.ply;
    }
    entry.move = ply(index).move();
    entry.score = turn_score(ply(index).score, entry.position.side_to_move());
    if (!entry.position.is_legal(entry.move)) {
        refuse_move(entry.move);
    }
}

[[gnu::noinline]] void ViriSampler::flush() {
    is_wanted_ = sink_(std::span(run_).first(std::exchange(size_, 0)));
}

template <bool kJudgesExchanges>
void ViriSampler::decode(const ViriGame& game) {
    const ReachTable& reaches = reach_table();
    const Entry start = game.start();
    chess::Position position = start.position;
    PackedBoard board(position);
    int8_t result = start.result;
    const uint8_t label_flag = Sample::flag_of(start.labels);
    for (size_t index = 0; index < game.plies(); ++index) {
        const ViriPly ply = game.ply(index);
        const chess::Color us = position.side_to_move();
        const chess::Bitboard lands_on_enemy = position.pieces(opposite(us)) >> index_of(ply.to()) & 1;
        Sample& sample = run_[size_];
        sample.board = board;
        sample.score = turn_score(ply.score, us);
        sample.ply = static_cast<uint16_t>(start.ply + index);
        sample.set_flags(index_of(us) + lands_on_enemy * Sample::kLandsOnEnemy + label_flag);
        sample.set_result(result);
        sample.set_clock(position.halfmove_clock());
        sample.kings = {position.king(chess::Color::white), position.king(chess::Color::black)};
        result = static_cast<int8_t>(-result);

        if (ply.is_plain() && is_possible_plain_move(position, ply, reaches)) {
            if constexpr (kJudgesExchanges) {
                judge_exchange(sample, position, ply.move(), *see_);
            }
            board.remove(ply.from());
            board.put(position.piece_on(ply.from()), ply.to());
            position.play(chess::Move(ply.from(), ply.to()));
        } else {
            const chess::Move move = ply.move();
            if (!position.is_legal(move) || contains(position.pieces(chess::PieceType::king), move.to())) {
                refuse_move(move);
            }
            sample.set_flags(sample.flags | Sample::flag_of(move.kind()));
            if constexpr (kJudgesExchanges) {
                judge_exchange(sample, position, move, *see_);
            }
            position.play(move);
            board = PackedBoard(position);
        }
        if (++size_ == run_.size()) [[unlikely]] {
            flush();
        }
    }
}

[[gnu::flatten]] void ViriSampler::add_game(const ViriGame& game) {
    if (see_) {
        decode<true>(game);
    } else {
        decode<false>(game);
    }
}

}  // namespace plyline::data
