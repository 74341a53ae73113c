#include "nnue/model/input_blocks.h"

#include "nnue/model/threat_numbering.h"

namespace plyline::nnue {
namespace {

// A row for each piece that attacks or defends another, unless the set has none for the two.
template <Threats kSet>
void list_threats(const chess::Position& position, chess::Color perspective, uint32_t first_row,
                  std::vector<uint32_t>& rows) {
    const ThreatNumbering& numbering = threat_numbering(kSet);
    const int flip = relation_flip(perspective, position.king(perspective));
    const auto seen_piece = [&](chess::Square square) {
        const chess::Piece piece = position.piece_on(square);
        return make_piece(color_of(piece) == perspective ? chess::Color::white : chess::Color::black,
                          type_of(piece));
    };
    const chess::Bitboard occupied = position.occupied();
    for (const chess::Square from : chess::SquaresOf(occupied)) {
        const chess::Piece attacker = seen_piece(from);
        const chess::Square seen_from = chess::square_at(index_of(from) ^ flip);
        for (const chess::Square to :
             chess::SquaresOf(attacks_of(position.piece_on(from), from, occupied) & occupied)) {
            const chess::Piece target = seen_piece(to);
            const chess::Square seen_to = chess::square_at(index_of(to) ^ flip);
            const uint32_t first = numbering.first_row[index_of(attacker)][index_of(target)];
            if (first != ThreatNumbering::kNoRows && (seen_from > seen_to || !is_mutual(attacker, target))) {
                rows.push_back(first_row + first + numbering.line_number(attacker, seen_from, seen_to));
            }
        }
    }
}

// A row for each two pawns on the same or neighbouring files.
void list_pawn_pairs(const chess::Position& position, chess::Color perspective, uint32_t first_row,
                     std::vector<uint32_t>& rows) {
    const int flip = relation_flip(perspective, position.king(perspective));
    const auto number = [&](chess::Square square) {
        return pawn_number(color_of(position.piece_on(square)) != perspective, index_of(square) ^ flip);
    };
    const chess::Bitboard pawns = position.pieces(chess::PieceType::pawn);
    for (const chess::Square one : chess::SquaresOf(pawns)) {
        for (const chess::Square other : chess::SquaresOf(pawns & pawn_pair_band(one) & squares_below(one))) {
            rows.push_back(first_row + pair_number(number(one), number(other)));
        }
    }
}

}  // namespace

constexpr InputBlock kThreats18 = {"Full_Threats_sf18", 79856, list_threats<Threats::sf18>, 0x8F234CB8,
                                   Threats::sf18};
constexpr InputBlock kThreats = {"Full_Threats", 59808, list_threats<Threats::sf_dev>, 0x2E6B9D04,
                                 Threats::sf_dev};
constexpr InputBlock kPawnPairs = {"PP_3Wide", 4560, list_pawn_pairs, 0x86F2B1DD};

}  // namespace plyline::nnue
