// Shuffled positions make every loop's length a surprise, and a mispredicted branch costs as much as several
// rows. So each stage is one flat loop over a list, and always writes its entries; the next turn overwrites
// those that are not needed.

#include "nnue/relation_rows.h"

#include <algorithm>
#include <cstring>

#include <hwy/highway.h>

#include "nnue/model/input_blocks.h"
#include "nnue/model/threat_numbering.h"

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

// By twice the perspective's colour, plus 1 if it mirrors; and by twice a transposed square, plus the pawn's
// colour.
constexpr std::array<std::array<uint8_t, 128>, 4> kPawnNumbers = [] {
    std::array<std::array<uint8_t, 128>, 4> numbers = {};
    for (int view = 0; view < 4; ++view) {
        const int flip = view / 2 * kFlipRanks ^ view % 2 * kFlipFiles;
        for (int pawn = 0; pawn < 128; ++pawn) {
            const int square = pawn / 16 + pawn / 2 % 8 * 8;
            numbers[view][pawn] = static_cast<uint8_t>(pawn_number(pawn % 2 != view / 2, square ^ flip));
        }
    }
    return numbers;
}();

// The pawns file by file, so that a pawn's partners are the next few in the list.
struct PawnList {
    static constexpr size_t kMostPartners = 16;  // Two vectors.

    std::array<std::array<uint16_t, kMostPieces + kMostPartners>, kPerspectives> numbers = {};
    std::array<uint16_t, kMostPieces> partners = {};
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

// From the right place, kMostRelations of these are 0 for each row that is there and kNoFeature for the rest.
constexpr std::array<uint16_t, 2 * kMostRelations> kRelationPadding = [] {
    std::array<uint16_t, 2 * kMostRelations> padding = {};
    std::fill(padding.begin() + kMostRelations, padding.end(), kNoFeature);
    return padding;
}();

void copy_padded(const uint16_t* HWY_RESTRICT rows, size_t count, uint16_t* HWY_RESTRICT stored) {
    const uint16_t* padding = &kRelationPadding[kMostRelations - count];
    for (size_t index = 0; index < kMostRelations; ++index) {
        stored[index] = rows[index] | padding[index];
    }
}

// A batch is far larger than the caches.
void prefetch_relations(const WritableSparseBatch& batch, size_t index) {
    constexpr size_t kRowsInCacheLine = 32;
    for (size_t row = 0; row < kPerspectives * kMostRelations; row += kRowsInCacheLine) {
        __builtin_prefetch(&batch.relations[index * kPerspectives * kMostRelations + row], 1);
    }
}

}  // namespace

struct RelationRowWriter::Board {
    void set_up(const data::Sample& sample) {
        occupied = sample.board.occupied();
        // A plain fill would become a string instruction, which is slow to start.
        const lanes::Full128<uint64_t> pair;
        for (size_t piece = 0; piece < kPieceCodes; piece += 2) {
            lanes::StoreU(lanes::Zero(pair), pair, &by_piece[piece]);
        }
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
        const auto& white_numbers = kPawnNumbers[flips[0] & 1];
        const auto& black_numbers = kPawnNumbers[2 + (flips[1] & 1)];
        const chess::Bitboard black_pawns = transposed(by_piece[1]);
        size_t count = 0;
        for (chess::Bitboard left = transposed(of_type(0) & kPawnRanks); left != 0; ++count) {
            const size_t place = std::countr_zero(left);
            const size_t pawn = 2 * place + (black_pawns >> place & 1);
            left &= left - 1;
            pawns.numbers[0][count] = white_numbers[pawn];
            pawns.numbers[1][count] = black_numbers[pawn];
            pawns.partners[count] = static_cast<uint16_t>(chess::count(left & kTwoFiles << (place & 56)));
        }
        pawns.count = count;
    }

    chess::Bitboard occupied = 0;
    std::array<uint8_t, 64> pieces = {};  // Right only where occupied.
    std::array<chess::Bitboard, kPieceCodes> by_piece = {};
    std::array<int, kPerspectives> flips = {};
    ByType targets = {};  // By the attacker's type.
};

// Each perspective lists its own side's threats first. White's pieces are handled first, so White's list
// grows up and Black's grows down; pawn pairs and the clock follow both.
struct RelationRowWriter::Rows {
    static constexpr size_t kRoom = kMostThreats + kMostPawnPairs + kMostRelations;

    void clear() {
        white_end = 0;
        black_begin = kMostThreats + 1;
    }

    void add_pawn_pairs(const PawnList& pawns, uint16_t first_row) {
        uint16_t* next_white = &white[white_end];
        uint16_t* next_black = &black[kMostThreats + 1];
        for (size_t pawn = 0, count = pawns.count; pawn < count; ++pawn) {
            const size_t partners = pawns.partners[pawn];
            size_t done = 0;
            do {
                write_eight_pairs(pawns.numbers[0][pawn], &pawns.numbers[0][pawn + 1 + done], first_row,
                                  next_white + done);
                write_eight_pairs(pawns.numbers[1][pawn], &pawns.numbers[1][pawn + 1 + done], first_row,
                                  next_black + done);
                done += 8;
            } while (done < partners);
            next_white += partners;
            next_black += partners;
        }
        white_end = static_cast<size_t>(next_white - white.data());
    }

    void add_to_both(uint16_t row, bool is_active) {
        white[white_end] = black[black_begin + white_end] = row;
        white_end += is_active ? 1 : 0;
    }

    // False if there is no room for them.
    bool store(const data::Sample& sample, const WritableSparseBatch& batch, size_t index) const {
        const size_t count = white_end;  // The same for both.
        if (count > kMostRelations) [[unlikely]] {
            return false;
        }
        const std::array<const uint16_t*, kPerspectives> lists = {white.data(), &black[black_begin]};
        for (size_t color = 0; color < kPerspectives; ++color) {
            const size_t view = kPerspectives * index + (color ^ index_of(sample.side_to_move()));
            copy_padded(lists[color], count, &batch.relations[view * kMostRelations]);
            batch.relation_counts[2 * view] = static_cast<uint8_t>(count);
            batch.relation_counts[2 * view + 1] = static_cast<uint8_t>(own_threats[color]);
        }
        return true;
    }

    std::array<uint16_t, kRoom> white = {};
    std::array<uint16_t, kRoom + 1> black = {};
    size_t white_end = 0;
    size_t black_begin = 0;
    std::array<size_t, kPerspectives> own_threats = {};
};

RelationRowWriter::RelationRowWriter(const FeatureSet& features)
    : features_(features),
      has_threats_(features.threat_rows() > 0),
      has_pawn_pairs_(features.find_block(BlockKind::pawn_pairs) != nullptr),
      is_tuned_(std::ranges::is_sorted(features.relations, {}, &InputBlock::kind) &&
                features.find_block(BlockKind::other) == nullptr),
      first_pair_row_(static_cast<uint16_t>(features.threat_rows() / 2)),
      lines_(kWaysOfMoving * kSquarePairs) {
    for (size_t piece = 0; has_threats_ && piece < ThreatNumbering::kPieces; ++piece) {
        tabulate(static_cast<chess::Piece>(piece), features);
    }
    if (const InputBlock* clock = features.find_block(BlockKind::clock)) {
        first_plies_ = clock->first_plies;
        first_clock_row_ = static_cast<uint16_t>(features.first_row_of(*clock) - first_pair_row_);
    }
}

void RelationRowWriter::tabulate(chess::Piece attacker, const FeatureSet& features) {
    using enum chess::PieceType;
    const ThreatNumbering& numbering = *features.find_block(BlockKind::threats)->threats;
    const chess::PieceType type = type_of(attacker);
    const size_t first_line = kSquarePairs * (type == pawn ? index_of(attacker) : index_of(type) + 1);
    const size_t high_start = color_of(attacker) == chess::Color::black ? features.threat_rows() / 2 : 0;
    for (size_t target = 0; target < ThreatNumbering::kPieces; ++target) {
        const uint32_t first_row = numbering.first_row[index_of(attacker)][target];
        if (first_row != ThreatNumbering::kNoRows) {
            is_target_[target / 2][index_of(type)] = ~chess::Bitboard{0};
            blocks_[index_of(attacker) * kPieceCodes + target] = {
                static_cast<uint16_t>(first_row - high_start),
                static_cast<uint16_t>(
                    numbering.table.counts_one_way(attacker, static_cast<chess::Piece>(target))),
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

// Those that have a target.
struct RelationRowWriter::Attackers {
    struct Attacker {
        chess::Bitboard targets;
        uint32_t first_square_pair;
        uint32_t first_block;
    };

    std::array<Attacker, kMostPieces + 1> list;
    size_t threats = 0;
};

void RelationRowWriter::list_attackers(const Board& board, chess::Color color, Attackers& attackers) const {
    // Most pawns attack nothing, and need not be visited.
    const chess::Bitboard behind_targets = pushed(opposite(color), board.targets[0]);
    chess::Bitboard candidates =
        board.by_piece[index_of(color)] &
        ((behind_targets << 1 & ~chess::file_squares(0)) | (behind_targets >> 1 & ~chess::file_squares(7)));
    for (size_t type = 1; type < is_target_.size(); ++type) {
        candidates |= board.targets[type] != 0 ? board.by_piece[2 * type + index_of(color)] : 0;
    }
    Attackers::Attacker* next = attackers.list.data();
    size_t threats = 0;
    for (const chess::Square from : chess::SquaresOf(candidates)) {
        const size_t square = index_of(from);
        const size_t piece = board.pieces[square];
        const chess::Bitboard reached =
            (queen_attacks(from, board.occupied) & slides_[piece][square]) | leaps_[piece][square];
        const chess::Bitboard targets = reached & board.targets[piece / 2];
        *next = {targets, static_cast<uint32_t>(64 * square), static_cast<uint32_t>(kPieceCodes * piece)};
        next += targets != 0 ? 1 : 0;
        threats += chess::count(targets);
    }
    attackers.threats = threats;
}

void RelationRowWriter::add_threats(const Board& board, Attackers& attackers, Rows& rows) const {
    constexpr size_t kSwapColors = kPieceCodes + 1;
    constexpr size_t kBothSquares = 64 + 1;
    const size_t white_flip = kBothSquares * board.flips[0];
    const size_t black_flip = kBothSquares * board.flips[1];
    const uint16_t* lines = lines_.data();
    size_t white_end = rows.white_end;
    size_t black_begin = rows.black_begin;
    Attackers::Attacker* attacker = attackers.list.data();
    for (size_t left = attackers.threats; left > 0; --left) {
        const size_t to = std::countr_zero(attacker->targets);
        const size_t squares = attacker->first_square_pair + to;
        const size_t pieces = attacker->first_block + board.pieces[to];
        attacker->targets &= attacker->targets - 1;
        attacker += attacker->targets == 0 ? 1 : 0;

        const Block& white_block = blocks_[pieces];
        const Block& black_block = blocks_[pieces ^ kSwapColors];
        const size_t white_line = lines[white_block.first_line + (squares ^ white_flip)];
        const size_t black_line = lines[black_block.first_line + (squares ^ black_flip)];
        const size_t is_mutual = white_block.is_mutual;
        rows.white[white_end] = static_cast<uint16_t>(white_block.first_row + white_line / 2);
        rows.black[black_begin - 1] = static_cast<uint16_t>(black_block.first_row + black_line / 2);
        white_end += 1 - (is_mutual & white_line);
        black_begin -= 1 - (is_mutual & black_line);
    }
    rows.white_end = white_end;
    rows.black_begin = black_begin;
}

void RelationRowWriter::add_all_threats(Board& board, Rows& rows) const {
    ByType targets = {};
    for (size_t type = 0; type < is_target_.size(); ++type) {
        for (size_t attacker = 0; attacker < targets.size(); ++attacker) {
            targets[attacker] |= is_target_[type][attacker] & board.of_type(type);
        }
    }
    board.targets = targets;
    Attackers white;
    Attackers black;
    list_attackers(board, chess::Color::white, white);
    list_attackers(board, chess::Color::black, black);
    add_threats(board, white, rows);
    rows.own_threats = {rows.white_end, rows.black_begin};
    add_threats(board, black, rows);
    rows.own_threats[1] -= rows.black_begin;
}

// A sample's rows are stored one sample late, because a vector that is loaded just after several small stores
// waits for them all.
size_t RelationRowWriter::write_run(std::span<const data::Sample> run, const WritableSparseBatch& batch,
                                    size_t first) const {
    Board board;
    PawnList pawns;
    std::array<Rows, 2> turns;
    for (size_t index = 0; index <= run.size(); ++index) {
        if (index < run.size()) {
            prefetch_relations(batch, first + index);
            Rows& rows = turns[index % 2];
            rows.clear();
            board.set_up(run[index]);
            if (has_pawn_pairs_) {
                board.list_pawns(pawns);
            }
            if (has_threats_) {
                add_all_threats(board, rows);
            }
            rows.add_pawn_pairs(pawns, first_pair_row_);
            if (!first_plies_.empty()) {
                const uint32_t begun = clock_rows_begun(first_plies_, run[index].clock());
                rows.add_to_both(static_cast<uint16_t>(first_clock_row_ + begun - 1), begun > 0);
            }
        }
        if (index > 0 && !turns[(index - 1) % 2].store(run[index - 1], batch, first + index - 1)) {
            return index - 1;
        }
    }
    return run.size();
}

#ifdef __x86_64__

// The same code, in fewer instructions.
[[gnu::target("avx2,bmi,bmi2"), gnu::flatten]] size_t RelationRowWriter::write_run_with_bmi2(
    std::span<const data::Sample> run, const WritableSparseBatch& batch, size_t first) const {
    return write_run(run, batch, first);
}

#endif

size_t RelationRowWriter::write_plainly(std::span<const data::Sample> run, const WritableSparseBatch& batch,
                                        size_t first) const {
    for (size_t view = 0; view < kPerspectives * run.size(); ++view) {
        const data::Sample& sample = run[view / kPerspectives];
        const chess::Color perspective =
            view % kPerspectives == 0 ? sample.side_to_move() : opposite(sample.side_to_move());
        std::vector<uint32_t> rows = active_relations(features_, sample.board.unpack(), perspective);
        if (rows.size() > kMostRelations) {
            return view / kPerspectives;
        }
        write_relations(batch, kPerspectives * first + view, std::move(rows));
    }
    return run.size();
}

size_t RelationRowWriter::write(std::span<const data::Sample> run, const WritableSparseBatch& batch,
                                size_t first) const {
    if (!is_tuned_) {
        return write_plainly(run, batch, first);
    }
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        return write_run_with_bmi2(run, batch, first);
    }
#endif
    return write_run(run, batch, first);
}

}  // namespace plyline::nnue
