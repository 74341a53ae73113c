#include "nnue/model/threat_numbering.h"

namespace plyline::nnue {
namespace {

// Returns how many lines the attacker has in all.
uint32_t number_lines(chess::Piece attacker, ThreatNumbering& numbering) {
    const chess::Bitboard back_ranks = chess::rank_squares(0) | chess::rank_squares(7);
    const chess::Bitboard never_on = type_of(attacker) == chess::PieceType::pawn ? back_ranks : 0;
    uint32_t lines = 0;
    for (const chess::Square from : chess::SquaresOf(~never_on)) {
        const chess::Bitboard reach = attacks_of(attacker, from, 0);
        numbering.reach[index_of(attacker)][index_of(from)] = reach;
        numbering.first_line[index_of(attacker)][index_of(from)] = static_cast<uint16_t>(lines);
        lines += chess::count(reach);
    }
    return lines;
}

}  // namespace

ThreatNumbering::ThreatNumbering(const ThreatTable& threats) : table(threats) {
    constexpr std::array kColors = {chess::Color::white, chess::Color::black};
    for (const chess::Color color : kColors) {
        for (size_t type = 0; type < kTypeLetters.size(); ++type) {
            const chess::Piece attacker = make_piece(color, static_cast<chess::PieceType>(type));
            const uint32_t lines = number_lines(attacker, *this);
            for (const chess::Color target_color : kColors) {
                for (size_t target_type = 0; target_type < kTypeLetters.size(); ++target_type) {
                    const chess::Piece target =
                        make_piece(target_color, static_cast<chess::PieceType>(target_type));
                    const bool counts = (table.targets[type] >> target_type & 1) != 0;
                    first_row[index_of(attacker)][index_of(target)] = counts ? rows : kNoRows;
                    rows += counts ? lines : 0;
                }
            }
        }
    }
}

// A piece's number is twice its type plus its colour.
std::vector<uint32_t> ThreatNumbering::rows_by_square() const {
    std::vector<uint32_t> order;
    for (size_t attacker = 0; attacker < kPieces; ++attacker) {
        for (size_t from = 0; from < reach[attacker].size(); ++from) {
            for (const uint32_t first : first_row[attacker]) {
                for (int line = 0; first != kNoRows && line < chess::count(reach[attacker][from]); ++line) {
                    order.push_back(first + first_line[attacker][from] + line);
                }
            }
        }
    }
    return order;
}

}  // namespace plyline::nnue
