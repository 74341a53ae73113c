// The unit of a .binpack file: one whole entry, the stem, and then a few bits for each entry that follows.
#pragma once

#include <bit>
#include <cstddef>
#include <span>
#include <vector>

#include "core/bytes.h"
#include "data/entry.h"

namespace plyline::data {

inline constexpr std::string_view kChunkMagic = "BINP";
inline constexpr size_t kChunkHeaderBytes = 8;
inline constexpr size_t kStemBytes = 34;

// The stem's last two bytes count the entries after it.
inline size_t chain_followers(const std::byte* stem) {
    return load_big<uint16_t>(stem + kStemBytes - 2);
}

// Both throw Error with the bare cause. The count of followers is written as 0.
Entry read_stem(const std::byte* stem);
void write_stem(const Entry& entry, std::byte* stem);

// 0, -1, 1, -2, ... as 0, 1, 2, 3, ...
constexpr uint16_t zigzag(int16_t value) {
    return static_cast<uint16_t>(value * 2 ^ value >> 15);
}
constexpr int16_t unzigzag(unsigned value) {
    return static_cast<int16_t>(value >> 1 ^ (0 - (value & 1)));
}

// By the number of choices: the bits that tell them apart.
inline constexpr std::array<uint8_t, 32> kChoiceBits = [] {
    std::array<uint8_t, 32> bits = {};
    for (unsigned choices = 2; choices < bits.size(); ++choices) {
        bits[choices] = static_cast<uint8_t>(std::bit_width(choices - 1));
    }
    return bits;
}();

// How each piece moves, as masks, so that listing its targets takes no branch on its type.
struct MoveMasks {
    std::array<std::array<chess::Bitboard, 64>, 12>
        steps;                                 // A pawn's captures, or a knight's or king's moves.
    std::array<chess::Bitboard, 12> diagonal;  // Each all or nothing.
    std::array<chess::Bitboard, 12> straight;
    std::array<chess::Bitboard, 12> pawn;
};

const MoveMasks& move_masks();

// A follower's move is a piece and a place in its list of options. The list is the piece's pseudo-legal
// targets in ascending order, four times each if it promotes, and then any rights to castle, long first.
class MoveOptions {
public:
    MoveOptions(const MoveMasks& masks, const chess::Position& position, chess::Square from) {
        const chess::Color us = position.side_to_move();
        const int piece = index_of(position.piece_on(from));
        const chess::Bitboard occupied = position.occupied();
        // No square sets no bit: the second shift is by 1 for Square::none, and else by 0.
        const int passed = index_of(position.en_passant());
        const chess::Bitboard en_passant = chess::Bitboard{1} << (passed & 63) >> (passed >> 6);

        const int forward = us == chess::Color::white ? 8 : 56;
        const chess::Bitboard one_step = std::rotl(bit(from), forward) & ~occupied;
        const chess::Bitboard two_steps =
            std::rotl(one_step, forward) & ~occupied & chess::rank_squares(relative_rank(us, 3));
        const chess::Bitboard pawn = masks.pawn[piece];
        const chess::Bitboard reached =
            (masks.steps[piece][index_of(from)] & (~pawn | occupied | en_passant)) |
            ((one_step | two_steps) & pawn) | (bishop_attacks(from, occupied) & masks.diagonal[piece]) |
            (rook_attacks(from, occupied) & masks.straight[piece]);
        targets = reached & ~position.pieces(us);
        promotions = targets & pawn & (back_rank(chess::Color::white) | back_rank(chess::Color::black));
        en_passant_target = targets & pawn & en_passant;
        castling_rooks =
            position.castling_rooks(us) * (position.pieces(chess::PieceType::king) >> index_of(from) & 1);
    }

    unsigned size() const {
        return chess::count(targets) + 3 * chess::count(promotions) + chess::count(castling_rooks);
    }

    chess::Bitboard targets;
    chess::Bitboard promotions;  // All the targets, or none.
    chess::Bitboard en_passant_target;
    chess::Bitboard castling_rooks;
};

}  // namespace plyline::data
