// A position's 32 pieces fill only two 128-bit vectors, which every processor that we build for has, and
// the stage is bound by its stores. So there is no choice of target at run time.

#include "nnue/sparse_rows.h"

#include <cstring>

#include <hwy/highway.h>

#include "nnue/batch_result.h"

namespace plyline::nnue {
namespace {

namespace simd = hwy::HWY_NAMESPACE;

using RowBytes = simd::Full128<uint8_t>;
using RowWords = simd::Full128<uint16_t>;

// The pieces that have rows. Eight bytes are written for each rank, so the squares need room to spare.
struct PieceList {
    std::array<uint8_t, kMostPieces + 8> squares;
    data::PackedBoard board;
};

bool holds_queen(const data::PackedBoard& board, chess::Color color) {
    const RowBytes bytes;
    const auto nibbles = simd::LoadU(bytes, board.piece_bytes());
    const auto queen =
        simd::Set(bytes, static_cast<uint8_t>(index_of(make_piece(color, chess::PieceType::queen))));
    return !simd::AllFalse(bytes, simd::Or(simd::Eq(simd::And(nibbles, simd::Set(bytes, 15)), queen),
                                           simd::Eq(simd::ShiftRight<4>(nibbles), queen)));
}

void mark_queens(std::span<const data::Sample> run, Material* materials) {
    for (const data::Sample& sample : run) {
        const chess::Color mover = sample.side_to_move();
        *materials++ |=
            queen_marks(holds_queen(sample.board, mover), holds_queen(sample.board, opposite(mover)));
    }
}

// From the right place, 32 of these are 0 for each piece that is there and kNoFeature for the rest.
constexpr std::array<uint16_t, 2 * kMostPieces> kRowPadding = [] {
    std::array<uint16_t, 2 * kMostPieces> padding = {};
    std::fill(padding.begin() + kMostPieces, padding.end(), kNoFeature);
    return padding;
}();

void list_squares(PieceList& list) {
    constexpr uint64_t kOneRankUp = 0x0808080808080808;
    const chess::Bitboard occupied = list.board.occupied();
    uint8_t* next = list.squares.data();
    for (unsigned rank = 0; rank < 8; ++rank) {
        const uint64_t on_rank = occupied >> (8 * rank) & 0xFF;
        const uint64_t squares = chess::kFilesOfRank[on_rank] + rank * kOneRankUp;
        std::memcpy(next, &squares, sizeof squares);
        next += chess::count(on_rank);
    }
}

// FeatureIndex::row() for sixteen pieces.
void write_sixteen_rows(const FeatureIndex& index, simd::Vec<RowBytes> pieces, const uint8_t* squares,
                        const uint16_t* padding, uint16_t* rows) {
    const RowBytes bytes;
    const RowWords words;
    const auto planes = simd::TableLookupBytes(simd::LoadU(bytes, index.planes.data()), pieces);
    const auto seen = simd::Xor(simd::LoadU(bytes, squares), simd::Set(bytes, index.square_flip));
    const auto one_and_64 = simd::BitCast(simd::Full128<int8_t>(), simd::Set(words, 1 | 64 << 8));
    const auto store = [&](simd::Vec<RowBytes> pairs, size_t offset) {
        const auto in_bucket = simd::SatWidenMulPairwiseAdd(simd::Full128<int16_t>(), pairs, one_and_64);
        const auto row = simd::Add(simd::BitCast(words, in_bucket), simd::Set(words, index.first_row));
        simd::StoreU(simd::Or(row, simd::LoadU(words, padding + offset)), words, rows + offset);
    };
    store(simd::InterleaveLower(bytes, seen, planes), 0);
    store(simd::InterleaveUpper(bytes, seen, planes), 8);
}

// The index is a copy, so that the compiler knows that no store changes it.
HWY_INLINE void write_perspective_rows(const FeatureIndex index, const PieceList& list, uint16_t* rows) {
    const RowBytes bytes;
    const auto nibbles = simd::LoadU(bytes, list.board.piece_bytes());
    const auto even = simd::And(nibbles, simd::Set(bytes, 15));
    const auto odd = simd::ShiftRight<4>(nibbles);
    const uint16_t* padding = &kRowPadding[kMostPieces - list.board.size()];
    write_sixteen_rows(index, simd::InterleaveLower(bytes, even, odd), list.squares.data(), padding, rows);
    write_sixteen_rows(index, simd::InterleaveUpper(bytes, even, odd), &list.squares[16], padding + 16,
                       rows + 16);
}

}  // namespace

SparseRowWriter::SparseRowWriter(const FeatureSet& features)
    : includes_kings_(features.includes_kings), variant_(features.variant) {
    if (features.has_relations()) {
        relations_ = std::make_unique<RelationRowWriter>(features);
    }
    for (const chess::Color color : {chess::Color::white, chess::Color::black}) {
        for (int king = 0; king < 64; ++king) {
            for (const bool faces_queen : {false, true}) {
                indices_[index_of(color)][faces_queen ? 1 : 0][king] =
                    FeatureIndex(features, color, chess::square_at(king), faces_queen);
            }
        }
    }
}

size_t SparseRowWriter::write(std::span<const data::Sample> run, const WritableSparseBatch& batch,
                              size_t first, const std::function<void(const data::Sample&)>& leave_out) const {
    size_t written = 0;
    while (true) {
        const size_t count = relations_ ? relations_->write(run, batch, first + written) : run.size();
        write_pieces(run.first(count), batch, first + written);
        written += count;
        if (count == run.size()) {
            return written;
        }
        leave_out(run[count]);
        run = run.subspan(count + 1);
    }
}

// Two passes, because a vector that is loaded just after several small stores waits for them all.
void SparseRowWriter::write_pieces(std::span<const data::Sample> run, const WritableSparseBatch& batch,
                                   size_t first) const {
    static constexpr std::array<int8_t, 4> kByLabels = {0, BatchResult::kScoreOnly, BatchResult::kResultOnly};
    std::array<PieceList, data::kRunSamples> lists;
    for (size_t index = 0; index < run.size(); ++index) {
        const data::Sample& sample = run[index];
        PieceList& list = lists[index];
        list.squares = {};
        list.board = sample.board;
        if (!includes_kings_) {
            list.board.remove(sample.king(chess::Color::white));
            list.board.remove(sample.king(chess::Color::black));
        }
        list_squares(list);
        batch.pieces[first + index] = static_cast<Material>(sample.board.size());
        batch.scores[first + index] = sample.score;
        batch.results[first + index] =
            static_cast<int8_t>(sample.result + kByLabels[static_cast<size_t>(sample.labels())]);
    }
    if (variant_.reports_queens) {
        mark_queens(run, batch.pieces.data() + first);
    }
    const bool has_queen_buckets = variant_.has_queen_buckets;
    uint16_t* rows = batch.features.data() + first * kPerspectives * kMostPieces;
    for (size_t index = 0; index < run.size(); ++index) {
        const data::Sample& sample = run[index];
        for (const chess::Color color : {sample.side_to_move(), opposite(sample.side_to_move())}) {
            const size_t faces_queen =
                has_queen_buckets && holds_queen(sample.board, opposite(color)) ? 1 : 0;
            write_perspective_rows(indices_[index_of(color)][faces_queen][index_of(sample.king(color))],
                                   lists[index], rows);
            rows += kMostPieces;
        }
    }
}

}  // namespace plyline::nnue
