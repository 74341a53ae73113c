#include "nnue/model/threat_numbering.h"

#include <string_view>

namespace plyline::nnue {
namespace {

constexpr std::string_view kTypeLetters = "PNBRQK";

// In the order of Threats, and by the attacker's type: the types of target that count.
constexpr std::array<std::array<std::string_view, 6>, 3> kTargetLetters = {
    {{},
     {"PNR", "PNBRQK", "PNBRK", "PNBRK", "PNBRQK", "PNBR"},
     {"NR", "PNBRQ", "PNBR", "PNBR", "PNBRQ", ""}}};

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

ThreatNumbering::ThreatNumbering(Threats threats) {
    constexpr std::array kColors = {chess::Color::white, chess::Color::black};
    uint32_t next_row = 0;
    for (const chess::Color color : kColors) {
        for (size_t type = 0; type < kTypeLetters.size(); ++type) {
            const chess::Piece attacker = make_piece(color, static_cast<chess::PieceType>(type));
            const uint32_t lines = number_lines(attacker, *this);
            first_row[index_of(attacker)].fill(kNoRows);
            for (const chess::Color target_color : kColors) {
                for (const char letter : kTargetLetters[static_cast<size_t>(threats)][type]) {
                    const auto target_type = static_cast<chess::PieceType>(kTypeLetters.find(letter));
                    first_row[index_of(attacker)][index_of(make_piece(target_color, target_type))] = next_row;
                    next_row += lines;
                }
            }
        }
    }
}

const ThreatNumbering& threat_numbering(Threats threats) {
    static const std::array all = {ThreatNumbering(Threats::none), ThreatNumbering(Threats::sf18),
                                   ThreatNumbering(Threats::sf_dev)};
    return all[static_cast<size_t>(threats)];
}

}  // namespace plyline::nnue
