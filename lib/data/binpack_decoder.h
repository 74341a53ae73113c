// Follows one chain of a .binpack file, entry by entry. Streaming spends most of its time here.
#pragma once

#include "core/error.h"
#include "data/binpack_chain.h"

namespace plyline::data {

// Whatever the bytes, it yields only moves that can be played, or throws Error with the bare cause.
// Common moves take no branch that depends on the data: a wrong guess would cost as much as the entry.
class ChainDecoder {
public:
    // No follower takes more than 4 + 5 bits for its move and 20 for its score.
    static size_t most_bytes(const std::byte* stem) { return kStemBytes + 4 * chain_followers(stem); }

    // Starts at the stem. Eight bytes beyond `chain` must be readable.
    explicit ChainDecoder(std::span<const std::byte> chain)
        : entry_(read_stem(chain.data())),
          bytes_(chain.data()),
          bit_limit_(8 * chain.size()),
          followers_left_(chain_followers(chain.data())) {
        if (followers_left_ > 0 && entry_.move.is_none()) {
            throw Error("its game goes on without a move");
        }
    }

    // Its move number is not set.
    const Entry& entry() const { return entry_; }
    bool has_next() const { return followers_left_ > 0; }
    size_t bytes_used() const { return divide_up(bits_used_, 8); }

    [[gnu::always_inline]] void advance() {
        entry_.position.play(entry_.move);
        ++entry_.ply;
        entry_.result = static_cast<int8_t>(-entry_.result);
        --followers_left_;

        Bits bits = {load_big<uint64_t>(bytes_ + bits_used_ / 8) << (bits_used_ % 8)};
        entry_.move = read_move(bits);
        entry_.score = static_cast<int16_t>(read_score_change(bits) - entry_.score);
        bits_used_ += bits.taken;
        if (bits_used_ > bit_limit_) [[unlikely]] {
            refuse("its game runs past the end of its chunk");
        }
    }

private:
    // One entry's bits, from the top of a word.
    struct Bits {
        uint64_t word;
        unsigned taken = 0;

        unsigned take(unsigned width) {
            const auto value = static_cast<unsigned>(word >> 32 << width >> 32);
            word <<= width;
            taken += width;
            return value;
        }
    };

    [[noreturn, gnu::cold, gnu::noinline]] static void refuse(const char* cause) { throw Error("{}", cause); }

    [[gnu::always_inline]] chess::Move read_move(Bits& bits) const {
        const chess::Position& position = entry_.position;
        const chess::Bitboard ours = position.pieces(position.side_to_move());
        const unsigned pieces = chess::count(ours);
        const unsigned piece = bits.take(kChoiceBits[pieces]);
        if (piece >= pieces) [[unlikely]] {
            refuse("its move is by a piece that is not there");
        }
        const chess::Square from = chess::nth_square(ours, piece);
        const MoveOptions options(*masks_, position, from);
        if ((options.promotions | options.en_passant_target | options.castling_rooks) != 0) [[unlikely]] {
            return special_move(from, options, bits.take(kChoiceBits[options.size()]));
        }
        return chess::Move(from, target(options, bits.take(kChoiceBits[chess::count(options.targets)])));
    }

    [[gnu::always_inline]] chess::Square target(const MoveOptions& options, unsigned place) const {
        if (std::cmp_greater_equal(place, chess::count(options.targets))) [[unlikely]] {
            refuse("its move is not one that the piece can make");
        }
        const chess::Square to = chess::nth_square(options.targets, place);
        if (contains(entry_.position.pieces(chess::PieceType::king), to)) [[unlikely]] {
            refuse("its move captures a king");
        }
        return to;
    }

    chess::Move special_move(chess::Square from, const MoveOptions& options, unsigned place) const {
        if (options.promotions != 0) {
            return chess::Move(from, target(options, place / 4), chess::MoveKind::promotion,
                               static_cast<chess::PieceType>(place % 4 + 1));
        }
        const unsigned targets = chess::count(options.targets);
        if (place >= targets && place < options.size()) {
            const chess::Move move(from, chess::nth_square(options.castling_rooks, place - targets),
                                   chess::MoveKind::castling);
            if (!entry_.position.is_legal(move)) {
                refuse("it castles when it may not");
            }
            return move;
        }
        const chess::Square to = target(options, place);
        return chess::Move(
            from, to,
            contains(options.en_passant_target, to) ? chess::MoveKind::en_passant : chess::MoveKind::plain);
    }

    // Up to four groups of five bits: whether another follows, and four of the value, lowest first.
    static int16_t read_score_change(Bits& bits) {
        constexpr unsigned kMoreBits = 0b10000'10000'10000'10000;
        const auto groups = static_cast<unsigned>(bits.word >> 44);
        const unsigned last_marks = ~groups & kMoreBits;
        if (last_marks == 0) [[unlikely]] {
            refuse("its score has more than 16 bits");
        }
        const unsigned width = 25 - std::bit_width(last_marks);
        const unsigned used = groups >> (20 - width) << (20 - width);
        bits.taken += width;
        return unzigzag((used >> 15 & 0xF) | (used >> 6 & 0xF0) | (used << 3 & 0xF00) |
                        (used << 12 & 0xF000));
    }

    Entry entry_;
    const MoveMasks* masks_ = &move_masks();
    const std::byte* bytes_;
    size_t bits_used_ = 8 * kStemBytes;
    size_t bit_limit_;
    size_t followers_left_;
};

}  // namespace plyline::data
