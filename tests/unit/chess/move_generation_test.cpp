#include "chess/move_generation.h"

#include <cstdlib>
#include <map>
#include <set>

#include "chess/fen.h"
#include "chess/san.h"
#include "chess/uci_move.h"
#include "core/line_reader.h"
#include "core/numbers.h"
#include "core/random.h"
#include "core/text.h"
#include "support/test_files.h"

namespace plyline::chess {
namespace {

constexpr std::string_view kKiwipete = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1";

uint64_t perft(const Position& position, size_t depth) {
    const MoveList moves = legal_moves(position);
    if (depth == 1) {
        return moves.size();
    }
    uint64_t leaves = 0;
    for (const Move move : moves) {
        leaves += perft(position.after(move), depth - 1);
    }
    return leaves;
}

std::set<uint16_t> bits_of(const MoveList& moves) {
    std::set<uint16_t> bits;
    for (const Move move : moves) {
        bits.insert(move.bits());
    }
    return bits;
}

// The positions of seeded random games, rich in castling, promotion and en passant.
std::vector<Position> random_positions(int games) {
    const std::array starts = {kStartFen, kKiwipete,
                               std::string_view("rr2k2r/1P4p1/8/2p2P2/1P1p4/8/p1P1P2P/1R3KRR w GBhb - 0 1")};
    Random random(1);
    std::vector<Position> positions;
    for (int game = 0; game < games; ++game) {
        Position position = parse_fen(starts[game % starts.size()]);
        for (int ply = 0; ply < 80 && has_legal_move(position); ++ply) {
            positions.push_back(position);
            const MoveList moves = legal_moves(position);
            position.play(moves[random.below(moves.size())]);
        }
    }
    return positions;
}

TEST(Attacks, TheSquaresBetweenTwoAreThoseThatSlidersOnBothSee) {
    for (const Square one : SquaresOf(~Bitboard{0})) {
        for (const Square other : SquaresOf(~Bitboard{0})) {
            Bitboard expected = 0;
            for (const auto attacks_of : {rook_attacks, bishop_attacks}) {
                const Bitboard seen = attacks_of(one, bit(other));
                expected |= contains(seen, other) ? seen & attacks_of(other, bit(one)) : 0;
            }
            ASSERT_EQ(between(one, other), expected);
        }
    }
}

TEST(Perft, MatchesThePublishedCountsOfWellKnownPositions) {
    EXPECT_EQ(perft(Position::start(), 5), 4'865'609U);
    EXPECT_EQ(perft(parse_fen(kKiwipete), 4), 4'085'603U);
    EXPECT_EQ(perft(parse_fen("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1"), 5), 674'624U);
}

// Set PLYLINE_FULL_PERFT for every depth, which takes minutes.
TEST(Perft, MatchesEveryRowOfTheOutsideTable) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    const uint64_t most_leaves = std::getenv("PLYLINE_FULL_PERFT") ? UINT64_MAX : 5'000'000;
    LineReader table(outside_data("rating/perft.tsv"));
    table.next();
    while (const auto line = table.next()) {
        const std::vector<std::string_view> fields = split(*line, '\t');
        const Position position = parse_fen(fields[1]);
        size_t depth = 0;
        for (const std::string_view text : split(fields[2], ',')) {
            const uint64_t expected = parse_count(text).value();
            if (expected <= most_leaves) {
                EXPECT_EQ(perft(position, ++depth), expected) << fields[1];
            }
        }
    }
    EXPECT_GT(table.line_number(), 30U);
}

TEST(MoveGeneration, IsLegalAcceptsExactlyTheListedMovesAmongAllBitPatterns) {
    for (const Position& position : random_positions(9)) {
        std::set<uint16_t> accepted;
        for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
            if (position.is_legal(Move::from_bits(static_cast<uint16_t>(bits)))) {
                accepted.insert(static_cast<uint16_t>(bits));
            }
        }
        ASSERT_EQ(accepted, bits_of(legal_moves(position))) << to_fen(position);
    }
}

TEST(MoveGeneration, CapturesAndPromotionsAreThoseAmongAllMoves) {
    for (const Position& position : random_positions(60)) {
        MoveList expected;
        for (const Move move : legal_moves(position)) {
            if (position.is_capture(move) || move.kind() == MoveKind::promotion) {
                expected.add(move);
            }
        }
        ASSERT_EQ(bits_of(legal_captures_and_promotions(position)), bits_of(expected)) << to_fen(position);
    }
}

TEST(MoveGeneration, ARookThatShieldsItsKingCannotCastleInChess960) {
    const Move castling(Square::c1, Square::b1, MoveKind::castling);
    EXPECT_FALSE(parse_fen("4k3/8/8/8/8/8/8/rRK5 w B - 0 1").is_legal(castling));
    EXPECT_EQ(to_fen(parse_fen("4k3/8/8/8/8/8/8/nRK5 w B - 0 1").after(castling)),
              "4k3/8/8/8/8/8/8/n1KR4 b - - 1 1");
}

TEST(RandomGames, EveryPositionAndMoveSurvivesItsTexts) {
    for (const Position& position : random_positions(60)) {
        ASSERT_EQ(parse_fen(to_fen(position)), position) << to_fen(position);
        ASSERT_EQ(parse_fen(to_fen(position, CastlingNotation::shredder)), position);
        for (const Move move : legal_moves(position)) {
            ASSERT_EQ(parse_san(position, to_san(position, move)), move) << to_fen(position) << to_uci(move);
            ASSERT_EQ(parse_uci(position, to_uci(move, position.needs_chess960())), move);
        }
    }
}

TEST(RandomGames, KeysAreEqualOnlyForTheSamePosition) {
    std::map<uint64_t, Position> seen;
    for (const Position& position : random_positions(60)) {
        for (const Move move : legal_moves(position)) {
            const Position next = position.after(move);
            ASSERT_TRUE(seen.emplace(next.key(), next).first->second.same_as(next));
        }
    }
}

}  // namespace
}  // namespace plyline::chess
