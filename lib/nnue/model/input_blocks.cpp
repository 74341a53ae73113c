#include "nnue/model/input_blocks.h"

#include <fmt/ranges.h>

namespace plyline::nnue {
namespace {

// A row for each piece that attacks or defends another, unless the set has none for the two.
void list_threats(const ThreatNumbering& numbering, const chess::Position& position, chess::Color perspective,
                  uint32_t first_row, std::vector<uint32_t>& rows) {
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
            if (first != ThreatNumbering::kNoRows &&
                (seen_from > seen_to || !numbering.table.counts_one_way(attacker, target))) {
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

InputBlock threat_block(const ThreatTable& table) {
    const auto numbering = std::make_shared<const ThreatNumbering>(table);
    InputBlock block = {.name = fmt::format("Threats_{:02x}{}", fmt::join(table.targets, ""),
                                            table.counts_both_ways ? "_both" : ""),
                        .rows = numbering->rows,
                        .list_rows = std::bind_front(list_threats, std::cref(*numbering)),
                        .kind = BlockKind::threats,
                        .threats = numbering};
    if (table == kThreatsOf18) {
        block.name = "Full_Threats_sf18";
        block.hash = 0x8F234CB8;
    } else if (table == kThreatsOf19) {
        block.name = "Full_Threats";
        block.hash = 0x2E6B9D04;
    }
    return block;
}

InputBlock pawn_pair_block() {
    return {"PP_3Wide", 4560, list_pawn_pairs, BlockKind::pawn_pairs, 0x86F2B1DD};
}

InputBlock clock_block(std::vector<uint8_t> first_plies) {
    const auto list_rows = [first_plies](const chess::Position& position, chess::Color /*perspective*/,
                                         uint32_t first_row, std::vector<uint32_t>& rows) {
        if (const uint32_t begun = clock_rows_begun(first_plies, position.halfmove_clock()); begun > 0) {
            rows.push_back(first_row + begun - 1);
        }
    };
    return {.name = fmt::format("Clock_{}", fmt::join(first_plies, "_")),
            .rows = static_cast<uint32_t>(first_plies.size()),
            .list_rows = list_rows,
            .kind = BlockKind::clock,
            .first_plies = std::move(first_plies)};
}

}  // namespace plyline::nnue
