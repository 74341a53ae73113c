// Shuffled positions make every loop's length a surprise, and a mispredicted branch costs as much as several
// rows. So each stage is one flat loop over a list, and a piece always writes a fixed number of entries, of
// which the next piece overwrites those not needed.

#include "nnue/relation_rows.h"

#include <cstring>

#include <hwy/highway.h>

#include "chess/fen.h"
#include "core/error.h"
#include "nnue/relation_index.h"
#include "nnue/threat_numbering.h"

namespace plyline::nnue {
namespace {

namespace lanes = hwy::HWY_NAMESPACE;

constexpr size_t kSquarePairs = size_t{64} * 64;
constexpr size_t kWaysOfMoving = 7;  // Pawns have one for each colour.

// Bounds for any 32 pieces at all.
constexpr size_t kMostThreats = 8 * kMostPieces;
constexpr size_t kMostPawnPairs = 11 * kMostPieces;

constexpr chess::Bitboard kPawnRanks = ~(chess::rank_squares(0) | chess::rank_squares(7));

// Swaps files with ranks.
chess::Bitboard transposed(chess::Bitboard squares) {
    const auto swap = [&](chess::Bitboard upper, int distance) {
        const chess::Bitboard differing = upper & (squares ^ squares << distance);
        squares ^= differing | differing >> distance;
    };
    swap(0x0F0F0F0F00000000, 28);
    swap(0x3333000033330000, 14);
    swap(0x5500550055005500, 7);
    return squares;
}

// The pawns file by file, so that a pawn's partners are the next few in the list.
struct PawnList {
    static constexpr size_t kMostPartners = 16;  // Two vectors.

    std::array<std::array<uint16_t, kMostPieces + kMostPartners>, kPerspectives> numbers = {};
    std::array<uint8_t, kMostPieces> partners;
    size_t count = 0;
};

// pair_number() of one pawn with each of the eight from `others` on.
void write_eight_pairs(uint16_t pawn, const uint16_t* others, uint16_t first_row, uint16_t* rows) {
    const lanes::Full128<uint16_t> words;
    const auto one = lanes::Set(words, pawn);
    const auto other = lanes::LoadU(words, others);
    const auto high = lanes::Max(one, other);
    const auto triangle = lanes::ShiftRight<1>(lanes::Sub(lanes::Mul(high, high), high));
    const auto rest = lanes::Add(lanes::Min(one, other), lanes::Set(words, first_row));
    lanes::StoreU(lanes::Add(triangle, rest), words, rows);
}

// `rows` needs room for kMostRelations after its `count`.
void copy_padded(uint16_t* rows, size_t count, uint16_t* stored) {
    const lanes::Full128<uint16_t> words;
    for (size_t first = 0; first < kMostRelations; first += 8) {
        lanes::StoreU(lanes::Set(words, kNoFeature), words, rows + count + first);
    }
    for (size_t first = 0; first < kMostRelations; first += 8) {
        lanes::StoreU(lanes::LoadU(words, rows + first), words, stored + first);
    }
}

[[noreturn]] void refuse_crowded(const data::Sample& sample, size_t count) {
    chess::Position position;
    for (const chess::Square square : chess::SquaresOf(sample.board.occupied())) {
        position.put(sample.board.piece_on(square), square);
    }
    position.set_side_to_move(sample.side_to_move());
    throw Error("the position {} has {} threats and pawn pairs, and a batch has room for {}",
                to_fen(position), count, kMostRelations);
}

}  // namespace

struct RelationRowWriter::Board {
    explicit Board(const data::Sample& sample) : occupied(sample.board.occupied()) {
        data::Nibbles nibbles = 0;
        std::memcpy(&nibbles, sample.board.piece_bytes(), sizeof nibbles);
        for (const chess::Square square : chess::SquaresOf(occupied)) {
            const auto piece = static_cast<uint8_t>(nibbles & 15);
            nibbles >>= 4;
            pieces[index_of(square)] = piece;
            by_piece[piece] |= bit(square);
        }
        for (const chess::Color color : {chess::Color::white, chess::Color::black}) {
            flips[index_of(color)] = relation_flip(color, sample.king(color));
        }
    }

    chess::Bitboard of_type(size_t type) const { return by_piece[2 * type] | by_piece[2 * type + 1]; }

    void list_pawns(PawnList& pawns) const {
        constexpr chess::Bitboard kTwoFiles = 0xFFFF;
        for (chess::Bitboard left = transposed(of_type(0) & kPawnRanks); left != 0; ++pawns.count) {
            const int place = std::countr_zero(left);
            const int square = place / 8 + place % 8 * 8;
            left &= left - 1;
            const bool is_black = pieces[square] != 0;
            pawns.numbers[0][pawns.count] = static_cast<uint16_t>(pawn_number(is_black, square ^ flips[0]));
            pawns.numbers[1][pawns.count] = static_cast<uint16_t>(pawn_number(!is_black, square ^ flips[1]));
            pawns.partners[pawns.count] =
                static_cast<uint8_t>(chess::count(left & kTwoFiles << (place & 56)));
        }
    }

    chess::Bitboard occupied;
    std::array<uint8_t, 64> pieces;  // Set only where occupied.
    std::array<chess::Bitboard, kPieceCodes> by_piece = {};
    std::array<int, kPerspectives> flips;
    std::array<chess::Bitboard, 6> targets;  // By the attacker's type.
};

// Each perspective lists its own side's threats first. White's pieces are handled first, so White's list
// grows up and Black's grows down; pawn pairs follow both.
struct RelationRowWriter::Rows {
    static constexpr size_t kRoom = kMostThreats + kMostPawnPairs + kMostRelations;

    void add_pawn_pairs(const PawnList& pawns, uint16_t first_row) {
        for (size_t pawn = 0; pawn < pawns.count; ++pawn) {
            size_t done = 0;
            do {
                write_eight_pairs(pawns.numbers[0][pawn], &pawns.numbers[0][pawn + 1 + done], first_row,
                                  &white[white_end + done]);
                write_eight_pairs(pawns.numbers[1][pawn], &pawns.numbers[1][pawn + 1 + done], first_row,
                                  &black[black_end + done]);
                done += 8;
            } while (done < pawns.partners[pawn]);
            white_end += pawns.partners[pawn];
            black_end += pawns.partners[pawn];
        }
    }

    std::array<uint16_t, kRoom> white;
    std::array<uint16_t, kRoom + 1> black;
    size_t white_end = 0;
    size_t black_begin = kMostThreats + 1;
    size_t black_end = kMostThreats + 1;
};

RelationRowWriter::RelationRowWriter(const FeatureSet& features)
    : has_threats_(features.threats != Threats::none),
      has_pawn_pairs_(features.has_pawn_pairs),
      first_pair_row_(static_cast<uint16_t>(features.threat_rows() / 2)),
      lines_(kWaysOfMoving * kSquarePairs) {
    for (size_t piece = 0; piece < ThreatNumbering::kPieces; ++piece) {
        tabulate(static_cast<chess::Piece>(piece), features);
    }
}

void RelationRowWriter::tabulate(chess::Piece attacker, const FeatureSet& features) {
    using enum chess::PieceType;
    const ThreatNumbering& numbering = threat_numbering(features.threats);
    const chess::PieceType type = type_of(attacker);
    const size_t first_line = kSquarePairs * (type == pawn ? index_of(attacker) : index_of(type) + 1);
    const size_t high_start = color_of(attacker) == chess::Color::black ? features.threat_rows() / 2 : 0;
    for (size_t target = 0; target < ThreatNumbering::kPieces; ++target) {
        const uint32_t first_row = numbering.first_row[index_of(attacker)][target];
        if (first_row != ThreatNumbering::kNoRows) {
            target_types_[index_of(type)] |= 1U << target / 2;
            blocks_[index_of(attacker) * kPieceCodes + target] = {
                static_cast<uint16_t>(first_row - high_start),
                static_cast<uint16_t>(is_mutual(attacker, static_cast<chess::Piece>(target))),
                static_cast<uint32_t>(first_line)};
        }
    }
    auto& reach = (type == bishop || type == rook || type == queen ? slides_ : leaps_)[index_of(attacker)];
    reach = numbering.reach[index_of(attacker)];
    for (const chess::Square from : chess::SquaresOf(~chess::Bitboard{0})) {
        for (const chess::Square to : chess::SquaresOf(reach[index_of(from)])) {
            lines_[first_line + 64 * index_of(from) + index_of(to)] =
                static_cast<uint16_t>(2 * numbering.line_number(attacker, from, to) + (from < to ? 1 : 0));
        }
    }
}

// Each as 64 * from + to. Returns how many.
size_t RelationRowWriter::list_threats(const Board& board, chess::Bitboard attackers,
                                       uint16_t* threats) const {
    constexpr size_t kUsualTargets = 4;
    constexpr chess::Bitboard kLastSquare = chess::Bitboard{1} << 63;  // Spares a test for the empty set.
    size_t count = 0;
    for (const chess::Square from : chess::SquaresOf(attackers)) {
        const size_t piece = board.pieces[index_of(from)];
        chess::Bitboard targets = (queen_attacks(from, board.occupied) & slides_[piece][index_of(from)]) |
                                  leaps_[piece][index_of(from)];
        targets &= board.targets[piece / 2];
        uint16_t* next = threats + count;
        count += chess::count(targets);
        do {
            for (size_t entry = 0; entry < kUsualTargets; ++entry) {
                *next++ =
                    static_cast<uint16_t>(64 * index_of(from) + std::countr_zero(targets | kLastSquare));
                targets &= targets - 1;
            }
        } while (targets != 0);
    }
    return count;
}

void RelationRowWriter::add_threats(const Board& board, chess::Color color, Rows& rows) const {
    // Most pawns attack nothing, and need not be visited.
    const chess::Bitboard behind_targets = pushed(opposite(color), board.targets[0]);
    chess::Bitboard attackers =
        board.by_piece[index_of(color)] &
        ((behind_targets << 1 & ~chess::file_squares(0)) | (behind_targets >> 1 & ~chess::file_squares(7)));
    for (size_t type = 1; type < target_types_.size(); ++type) {
        attackers |= target_types_[type] != 0 ? board.by_piece[2 * type + index_of(color)] : 0;
    }
    std::array<uint16_t, kMostThreats + 4> threats;
    const size_t count = list_threats(board, attackers, threats.data());

    constexpr size_t kSwapColors = kPieceCodes + 1;
    constexpr size_t kBothSquares = 64 + 1;
    const size_t white_flip = kBothSquares * board.flips[0];
    const size_t black_flip = kBothSquares * board.flips[1];
    const uint16_t* lines = lines_.data();
    size_t white_end = rows.white_end;
    size_t black_begin = rows.black_begin;
    for (const size_t threat : std::span(threats).first(count)) {
        const size_t pieces = board.pieces[threat / 64] * kPieceCodes + board.pieces[threat % 64];
        const Block& white_block = blocks_[pieces];
        const Block& black_block = blocks_[pieces ^ kSwapColors];
        const size_t white_line = lines[white_block.first_line + (threat ^ white_flip)];
        const size_t black_line = lines[black_block.first_line + (threat ^ black_flip)];
        const size_t is_mutual = white_block.is_mutual;
        rows.white[white_end] = static_cast<uint16_t>(white_block.first_row + white_line / 2);
        rows.black[black_begin - 1] = static_cast<uint16_t>(black_block.first_row + black_line / 2);
        white_end += 1 - (is_mutual & white_line);
        black_begin -= 1 - (is_mutual & black_line);
    }
    rows.white_end = white_end;
    rows.black_begin = black_begin;
}

void RelationRowWriter::write(const data::Sample& sample, const WritableSparseBatch& batch,
                              size_t index) const {
    Board board(sample);
    PawnList pawns;
    if (has_pawn_pairs_) {
        board.list_pawns(pawns);
    }
    Rows rows;
    std::array<size_t, kPerspectives> own_threats = {};
    if (has_threats_) {
        for (size_t attacker = 0; attacker < target_types_.size(); ++attacker) {
            chess::Bitboard targets = 0;
            for (size_t type = 0; type < target_types_.size(); ++type) {
                targets |= (target_types_[attacker] >> type & 1) != 0 ? board.of_type(type) : 0;
            }
            board.targets[attacker] = targets;
        }
        add_threats(board, chess::Color::white, rows);
        own_threats[0] = rows.white_end;
        own_threats[1] = rows.black_begin;
        add_threats(board, chess::Color::black, rows);
        own_threats[1] -= rows.black_begin;
    }
    rows.add_pawn_pairs(pawns, first_pair_row_);

    const size_t count = rows.white_end;  // The same for both.
    if (count > kMostRelations) {
        refuse_crowded(sample, count);
    }
    const std::array<uint16_t*, kPerspectives> lists = {rows.white.data(), &rows.black[rows.black_begin]};
    for (size_t color = 0; color < kPerspectives; ++color) {
        const size_t view = kPerspectives * index + (color ^ index_of(sample.side_to_move()));
        copy_padded(lists[color], count, &batch.relations[view * kMostRelations]);
        batch.relation_counts[2 * view] = static_cast<uint8_t>(count);
        batch.relation_counts[2 * view + 1] = static_cast<uint8_t>(own_threats[color]);
    }
}

}  // namespace plyline::nnue
