#include "nnue/relation_index.h"

#include "nnue/threat_numbering.h"

namespace plyline::nnue {
namespace {

chess::Piece seen_by(chess::Color perspective, chess::Piece piece) {
    return make_piece(color_of(piece) == perspective ? chess::Color::white : chess::Color::black,
                      type_of(piece));
}

}  // namespace

RelationIndex::RelationIndex(const FeatureSet& features, chess::Color perspective, chess::Square king)
    : threats_(features.threats),
      first_pair_row_(static_cast<uint32_t>(features.threat_rows())),
      perspective_(perspective),
      square_flip_(relation_flip(perspective, king)) {}

std::optional<uint32_t> RelationIndex::threat_row(chess::Piece attacker, chess::Square from,
                                                  chess::Piece target, chess::Square to) const {
    const ThreatNumbering& numbering = threat_numbering(threats_);
    const chess::Piece seen_attacker = seen_by(perspective_, attacker);
    const chess::Square seen_from = chess::square_at(index_of(from) ^ square_flip_);
    const chess::Square seen_to = chess::square_at(index_of(to) ^ square_flip_);
    const uint32_t first =
        numbering.first_row[index_of(seen_attacker)][index_of(seen_by(perspective_, target))];
    if (first == ThreatNumbering::kNoRows || (is_mutual(attacker, target) && seen_from < seen_to)) {
        return std::nullopt;
    }
    return first + numbering.line_number(seen_attacker, seen_from, seen_to);
}

uint32_t RelationIndex::pawn_pair_row(chess::Piece one, chess::Square one_square, chess::Piece other,
                                      chess::Square other_square) const {
    const auto number = [&](chess::Piece pawn, chess::Square square) {
        return pawn_number(color_of(pawn) != perspective_, index_of(square) ^ square_flip_);
    };
    return first_pair_row_ + pair_number(number(one, one_square), number(other, other_square));
}

std::vector<uint32_t> active_relations(const FeatureSet& features, const chess::Position& position,
                                       chess::Color perspective) {
    const RelationIndex index(features, perspective, position.king(perspective));
    const chess::Bitboard occupied = position.occupied();
    std::vector<uint32_t> rows;
    for (const chess::Square from : chess::SquaresOf(features.threats == Threats::none ? 0 : occupied)) {
        const chess::Piece attacker = position.piece_on(from);
        for (const chess::Square to : chess::SquaresOf(attacks_of(attacker, from, occupied) & occupied)) {
            if (const auto row = index.threat_row(attacker, from, position.piece_on(to), to)) {
                rows.push_back(*row);
            }
        }
    }
    const chess::Bitboard pawns = features.has_pawn_pairs ? position.pieces(chess::PieceType::pawn) : 0;
    for (const chess::Square one : chess::SquaresOf(pawns)) {
        for (const chess::Square other : chess::SquaresOf(pawns & pawn_pair_band(one) & squares_below(one))) {
            rows.push_back(index.pawn_pair_row(position.piece_on(one), one, position.piece_on(other), other));
        }
    }
    return rows;
}

}  // namespace plyline::nnue
