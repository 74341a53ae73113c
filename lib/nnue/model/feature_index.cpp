#include "nnue/model/feature_index.h"

namespace plyline::nnue {
namespace {

int plane_of(const FeatureSet& features, chess::PieceType type, bool is_enemy) {
    const bool is_stockfishs = features.kind != FeatureKind::chess768;
    const bool is_merged = type == chess::PieceType::king && (is_stockfishs || features.variant.merges_kings);
    const int side = is_enemy && !is_merged ? 1 : 0;
    return is_stockfishs || features.variant.alternates_sides ? 2 * index_of(type) + side
                                                              : index_of(type) + 6 * side;
}

}  // namespace

FeatureIndex::FeatureIndex(const FeatureSet& features, chess::Color perspective, chess::Square king,
                           bool faces_queen) {
    const bool is_black = perspective == chess::Color::black;
    int flip = is_black ? kFlipRanks : 0;
    switch (features.kind) {
        case FeatureKind::half_kp:
            // Black's board is rotated, and a bucket's first row is unused.
            flip ^= is_black ? kFlipFiles : 0;
            first_row = static_cast<uint16_t>(features.bucket_rows * (index_of(king) ^ flip) + 1);
            break;
        case FeatureKind::half_ka_v2_hm: {
            // The king is mirrored onto files e to h, and buckets count back from h8.
            flip ^= file_of(king) < 4 ? kFlipFiles : 0;
            const chess::Square seen = chess::square_at(index_of(king) ^ flip);
            first_row =
                static_cast<uint16_t>(features.bucket_rows * (4 * (7 - rank_of(seen)) + 7 - file_of(seen)));
            break;
        }
        case FeatureKind::chess768: {
            const KingBuckets& buckets = features.king_buckets;
            first_row =
                static_cast<uint16_t>(features.bucket_rows * buckets.of_square[index_of(king) ^ flip]);
            const Mirror mirror_that_moves_king = file_of(king) < 4 ? Mirror::e_to_h : Mirror::a_to_d;
            flip ^= buckets.mirror == mirror_that_moves_king ? kFlipFiles : 0;
            break;
        }
    }
    if (features.variant.has_queen_buckets) {
        first_row = static_cast<uint16_t>(2 * size_t{first_row} + (faces_queen ? features.bucket_rows : 0));
    }
    square_flip = static_cast<uint8_t>(flip ^ (features.variant.starts_at_a8 ? kFlipRanks : 0));
    for (int index = 0; index < index_of(chess::Piece::none); ++index) {
        const auto piece = static_cast<chess::Piece>(index);
        planes[index] =
            static_cast<uint8_t>(plane_of(features, type_of(piece), color_of(piece) != perspective));
    }
}

size_t active_rows(const FeatureSet& features, const chess::Position& position, chess::Color perspective,
                   std::span<uint16_t, kMostPieces> rows) {
    const FeatureIndex index(features, perspective, position.king(perspective),
                             has_queen(position, opposite(perspective)));
    const chess::Bitboard left_out = features.includes_kings ? 0 : position.pieces(chess::PieceType::king);
    size_t count = 0;
    for (const chess::Square square : chess::SquaresOf(position.occupied() & ~left_out)) {
        rows[count++] = index.row(position.piece_on(square), square);
    }
    return count;
}

}  // namespace plyline::nnue
