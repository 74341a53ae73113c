#include "tinychess/features.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

namespace plyline::tinychess {
namespace {

using chess::Bitboard;
using chess::Color;
using chess::PieceType;
using chess::Square;

// Pawn, minor piece, rook, queen, king; and then none.
constexpr int kGrades = 5;
constexpr std::array<int, 7> kGradeOfType = {0, 1, 1, 2, 3, 4, kGrades};
constexpr int kFlightCounts = 9;
constexpr int kDangers = 2 * (kGrades + 1);

// The rows of each group, in the order of the code below. Files depend on both.
constexpr std::array<int, 7> kBoardGroups = {12 * 64,       12,           2, kGrades + 1, kGrades + 1,
                                             kFlightCounts, kFlightCounts};
constexpr std::array<int, 13> kMoveGroups = {6 * 64,
                                             6 * 64,
                                             6 * 7,
                                             7,
                                             6 * kDangers,
                                             6 * kDangers,
                                             8 * kFlightCounts,
                                             6 * 8 * 3,
                                             (kGrades + 1) * (kGrades + 1),
                                             2 * (kGrades + 1),
                                             14,
                                             4 * kFlightCounts,
                                             3};
static_assert(std::accumulate(kBoardGroups.begin(), kBoardGroups.end(), size_t{0}) == kBoardRows);
static_assert(std::accumulate(kMoveGroups.begin(), kMoveGroups.end(), size_t{0}) == kMoveRows);

template <size_t Groups>
constexpr std::array<int, Groups> group_starts(const std::array<int, Groups>& sizes) {
    std::array<int, Groups> starts = {};
    std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
    return starts;
}

constexpr Bitboard sideways(Bitboard squares) {
    return (squares & ~chess::file_squares(7)) << 1 | (squares & ~chess::file_squares(0)) >> 1;
}

// One side's pieces and the squares that they attack, by grade. Lines go through the other king.
struct Army {
    Army(const chess::Position& position, Color color)
        : king(position.king(color)), occupied(position.pieces(color)) {
        const Bitboard blockers = position.occupied() ^ position.pieces(opposite(color), PieceType::king);
        pieces[0] = position.pieces(color, PieceType::pawn);
        attacks[0] = sideways(pushed(color, pieces[0]));
        add<PieceType::knight>(position, blockers);
        add<PieceType::bishop>(position, blockers);
        add<PieceType::rook>(position, blockers);
        add<PieceType::queen>(position, blockers);
        add<PieceType::king>(position, blockers);
        attacked = attacks[0] | attacks[1] | attacks[2] | attacks[3] | attacks[4];
    }

    template <PieceType Type>
    void add(const chess::Position& position, Bitboard blockers) {
        constexpr int kGrade = kGradeOfType[index_of(Type)];
        const Bitboard squares = occupied & position.pieces(Type);
        pieces[kGrade] |= squares;
        for (const Square square : chess::SquaresOf(squares)) {
            attacks[kGrade] |= chess::attacks(Type, square, blockers);
        }
    }

    Square king;
    Bitboard occupied;
    std::array<Bitboard, kGrades> pieces = {};
    std::array<Bitboard, kGrades> attacks = {};
    Bitboard attacked = 0;
};

// The cheapest attacker of a square, and whether it is defended.
int danger_at(Square square, const Army& owner, const Army& enemy) {
    int grade = 0;
    while (grade < kGrades && !contains(enemy.attacks[grade], square)) {
        ++grade;
    }
    return 2 * grade + static_cast<int>(contains(owner.attacked, square));
}

// Pieces, not kings, that are attacked by a cheaper one, or attacked and not defended.
struct LoosePieces {
    LoosePieces(const Army& owner, const Army& enemy) {
        Bitboard unsafe = enemy.attacked & ~owner.attacked;
        for (int grade = 0; grade < kGrades - 1; ++grade) {
            const Bitboard loose = owner.pieces[grade] & unsafe;
            squares |= loose;
            dearest = loose != 0 ? grade : dearest;
            unsafe |= enemy.attacks[grade];
        }
    }

    Bitboard squares = 0;
    int dearest = kGrades;
};

int flight_squares(const Army& owner, const Army& enemy) {
    return chess::count(owner.attacks.back() & ~owner.occupied & ~enemy.attacked);
}

// The squares that the king could walk to in four moves, on a scale that grows by 2 for each doubling.
int king_room(const Army& owner, const Army& enemy) {
    const Bitboard open = ~owner.occupied & ~enemy.attacked;
    Bitboard room = bit(owner.king);
    for (int move = 0; move < 4; ++move) {
        const Bitboard wide = room | sideways(room);
        room |= (wide | wide << 8 | wide >> 8) & open;
    }
    const auto squares = static_cast<unsigned>(chess::count(room));
    return std::bit_width(squares * squares);
}

int king_steps(Square one, Square other) {
    return std::max(std::abs(file_of(one) - file_of(other)), std::abs(rank_of(one) - rank_of(other)));
}

int seen_by(Color color, Square square) {
    return index_of(color == Color::white ? square : flip_rank(square));
}

// Plain, castling, en passant, and the four promotions.
int special_kind(chess::Move move) {
    switch (move.kind()) {
        case chess::MoveKind::plain:
            return 0;
        case chess::MoveKind::castling:
            return 1;
        case chess::MoveKind::en_passant:
            return 2;
        default:
            return 2 + index_of(move.promotion());
    }
}

// Another piece than last time, the same piece, or the same piece back again.
int relation_to(chess::Move previous, chess::Move move) {
    if (previous.is_none() || move.from() != previous.to()) {
        return 0;
    }
    return move.to() == previous.from() ? 2 : 1;
}

}  // namespace

void add_board_features(const chess::Position& position, std::vector<uint16_t>& rows) {
    constexpr std::array kStarts = group_starts(kBoardGroups);
    const auto add = [&](size_t group, int row) {
        rows.push_back(static_cast<uint16_t>(kStarts[group] + row));
    };
    const Color us = position.side_to_move();
    for (const Square square : chess::SquaresOf(position.occupied())) {
        const int kind = index_of(position.piece_on(square)) ^ index_of(us);
        add(0, 64 * kind + seen_by(us, square));
        add(1, kind);
    }
    const Army ours(position, us);
    const Army theirs(position, opposite(us));
    add(2, static_cast<int>(contains(theirs.attacked, ours.king)));
    add(3, LoosePieces(ours, theirs).dearest);
    add(4, LoosePieces(theirs, ours).dearest);
    add(5, flight_squares(ours, theirs));
    add(6, flight_squares(theirs, ours));
}

void add_move_features(const chess::Position& position, chess::Move previous,
                       std::span<const chess::Move> moves, std::vector<MoveFeatures>& features) {
    constexpr std::array kStarts = group_starts(kMoveGroups);
    const Color us = position.side_to_move();
    const Army ours_before(position, us);
    const Army theirs_before(position, opposite(us));
    for (const chess::Move move : moves) {
        const chess::Position next = position.after(move);
        const Army ours(next, us);
        const Army theirs(next, opposite(us));
        const bool castles = move.kind() == chess::MoveKind::castling;
        const Square from = move.from();
        const Square to = castles ? move.castled_king() : move.to();
        const int piece = index_of(type_of(position.piece_on(from)));
        const int captured = index_of(castles ? PieceType::none : type_of(position.piece_on(to)));
        const int checks = static_cast<int>(contains(ours.attacked, theirs.king));
        const Bitboard takers = contains(ours.attacked, to) ? theirs.attacks[0] | theirs.attacks[1] |
                                                                  theirs.attacks[2] | theirs.attacks[3]
                                                            : theirs.attacked;
        const int can_be_taken = static_cast<int>(contains(takers, to));
        const int has_officers =
            static_cast<int>((theirs.pieces[1] | theirs.pieces[2] | theirs.pieces[3]) != 0);
        const int distance = king_steps(to, theirs.king);
        const int approach = 1 + std::clamp(distance - king_steps(from, theirs.king), -1, 1);
        const LoosePieces threatened(theirs, ours);
        const int pressure = std::min(chess::count(ours.attacks.back() & theirs.attacked), 3);
        const std::array<int, kMoveGroups.size()> rows = {
            64 * piece + seen_by(us, from),
            64 * piece + seen_by(us, to),
            7 * piece + captured,
            special_kind(move),
            kDangers * piece + danger_at(from, ours_before, theirs_before),
            kDangers * index_of(type_of(next.piece_on(to))) + danger_at(to, ours, theirs),
            8 * flight_squares(theirs, ours) + 4 * checks + 2 * can_be_taken + has_officers,
            3 * (8 * piece + distance) + approach,
            (kGrades + 1) * kGradeOfType[captured] + LoosePieces(ours, theirs).dearest,
            2 * threatened.dearest + static_cast<int>(chess::count(threatened.squares) + checks > 1),
            king_room(theirs, ours),
            4 * flight_squares(ours, theirs) + pressure,
            relation_to(previous, move)};
        MoveFeatures& added = features.emplace_back();
        for (size_t group = 0; group < rows.size(); ++group) {
            added[group] = static_cast<uint16_t>(kStarts[group] + rows[group]);
        }
    }
}

}  // namespace plyline::tinychess
