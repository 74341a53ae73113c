#include "chess/board_bytes.h"

#include <hwy/highway.h>

namespace plyline::chess {
namespace {

// The baseline's vectors, so there is nothing to choose at run time.
namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::Full128<uint8_t> kTwoRanks;
constexpr hn::Full64<uint8_t> kOneRank;

const uint8_t* bytes_of_rank(const std::array<Piece, 64>& board, int rank) {
    return reinterpret_cast<const uint8_t*>(board.data()) + ptrdiff_t{8} * rank;
}

}  // namespace

std::array<Bitboard, 4> squares_by_bit(const std::array<Piece, 64>& board) {
    std::array<Bitboard, 4> sets = {};
    for (int rank = 0; rank < 8; rank += 2) {
        const auto pieces = hn::LoadU(kTwoRanks, bytes_of_rank(board, rank));
        for (size_t place = 0; place < sets.size(); ++place) {
            const auto has_it = hn::TestBit(pieces, hn::Set(kTwoRanks, static_cast<uint8_t>(1U << place)));
            sets[place] |= hn::BitsFromMask(kTwoRanks, has_it) << 8 * rank;
        }
    }
    return sets;
}

// Each rank's pieces are moved together, and stored over the spare bytes of the rank before.
std::array<uint64_t, 2> pack_nibbles(const std::array<Piece, 64>& board, Bitboard occupied, Color side,
                                     const std::array<uint8_t, 16>& codes) {
    std::array<uint8_t, 64 + 8> listed = {};
    uint8_t* end = listed.data();
    for (int step = 0; step < 8; ++step) {
        const int rank = step ^ 7 * index_of(side);
        const Bitboard files = occupied >> 8 * rank & 0xFF;
        const auto order = hn::LoadU(kOneRank, reinterpret_cast<const uint8_t*>(&kFilesOfRank[files]));
        hn::StoreU(hn::TableLookupBytes(hn::LoadU(kOneRank, bytes_of_rank(board, rank)), order), kOneRank,
                   end);
        end += count(files);
    }
    const hn::Full128<uint16_t> pairs;
    const auto joined = [&](int first) {
        const auto coded =
            hn::TableLookupBytes(hn::LoadU(kTwoRanks, codes.data()), hn::LoadU(kTwoRanks, &listed[first]));
        const auto is_used =
            hn::Lt(hn::Iota(kTwoRanks, first), hn::Set(kTwoRanks, static_cast<uint8_t>(count(occupied))));
        const auto both = hn::BitCast(pairs, hn::IfThenElseZero(is_used, coded));
        return hn::BitCast(kTwoRanks, hn::Or(both, hn::ShiftRight<4>(both)));
    };
    std::array<uint64_t, 2> nibbles;
    hn::StoreU(hn::ConcatEven(kTwoRanks, joined(16), joined(0)), kTwoRanks,
               reinterpret_cast<uint8_t*>(nibbles.data()));
    return nibbles;
}

}  // namespace plyline::chess
