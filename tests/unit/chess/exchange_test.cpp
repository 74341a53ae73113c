#include "chess/exchange.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "chess/fen.h"
#include "chess/move_generation.h"
#include "chess/uci_move.h"
#include "core/random.h"

namespace plyline::chess {
namespace {

bool is_losing(std::string_view fen, std::string_view move) {
    const Position position = parse_fen(fen);
    return !exchange_reaches(position, *parse_uci(position, move), 0);
}

TEST(Exchange, CountsRecapturesHiddenAttackersAndKingsThatCannotCapture) {
    EXPECT_FALSE(is_losing("4k3/8/8/3p4/8/8/8/3RK3 w - -", "d1d5"));
    EXPECT_TRUE(is_losing("4k3/8/4p3/3p4/8/8/8/3RK3 w - -", "d1d5"));
    EXPECT_FALSE(is_losing("4k3/8/4p3/3n4/8/4N3/8/4K3 w - -", "e3d5"));
    EXPECT_FALSE(is_losing("3rk3/8/8/3p4/8/8/3R4/3RK3 w - -", "d2d5"));
    EXPECT_TRUE(is_losing("3rk3/3r4/8/3p4/8/8/3R4/3RK3 w - -", "d2d5"));
    EXPECT_TRUE(is_losing("4k3/3p4/8/8/8/8/3Q4/4K3 w - -", "d2d7"));
    EXPECT_FALSE(is_losing("4k3/3p4/8/8/8/8/3Q4/3RK3 w - -", "d2d7"));
    EXPECT_TRUE(is_losing("4k3/8/4p3/8/8/8/8/3RK3 w - -", "d1d5"));
}

// The oracle plays each capture out on an array of squares, with no bitboard, balance or early exit.
using Mailbox = std::array<Piece, 64>;

int worth_of(Piece piece) {
    constexpr std::array kWorths = {100, 300, 300, 500, 900, 100'000, 0};
    return kWorths[index_of(type_of(piece))];
}

bool walks_to(const Mailbox& board, Square from, Square to) {
    const int files = file_of(to) - file_of(from);
    const int ranks = rank_of(to) - rank_of(from);
    const int steps = std::max(std::abs(files), std::abs(ranks));
    const bool is_diagonal = std::abs(files) == std::abs(ranks);
    const bool is_straight = files == 0 || ranks == 0;
    bool is_clear = is_diagonal || is_straight;
    for (int step = 1; is_clear && step < steps; ++step) {
        is_clear = board[index_of(from) + step * (8 * ranks + files) / steps] == Piece::none;
    }
    const Piece piece = board[index_of(from)];
    const std::array by_type = {is_diagonal && ranks == (color_of(piece) == Color::white ? 1 : -1),
                                std::abs(files * ranks) == 2,
                                is_clear && is_diagonal,
                                is_clear && is_straight,
                                is_clear,
                                steps == 1};
    return by_type[index_of(type_of(piece))];
}

int gain_by_recapture(Mailbox board, Color side, Square target) {
    for (int type = 0; type < index_of(PieceType::none); ++type) {
        const Piece piece = make_piece(side, static_cast<PieceType>(type));
        for (int from = 0; from < 64; ++from) {
            if (board[from] == piece && walks_to(board, square_at(from), target)) {
                const int taken = worth_of(std::exchange(board[index_of(target)], piece));
                board[from] = Piece::none;
                const bool takes_king = taken == worth_of(Piece::white_king);
                return takes_king ? taken
                                  : std::max(0, taken - gain_by_recapture(board, opposite(side), target));
            }
        }
    }
    return 0;
}

int played_out_value(const Position& position, Move move) {
    const Color us = position.side_to_move();
    const auto lead_in = [&](const Position& some) {
        int lead = 0;
        for (const Piece piece : some.board()) {
            lead += color_of(piece) == us ? worth_of(piece) : -worth_of(piece);
        }
        return lead;
    };
    const Position next = position.after(move);
    const Square target = move.kind() == MoveKind::castling ? move.castled_king() : move.to();
    return lead_in(next) - lead_in(position) - gain_by_recapture(next.board(), opposite(us), target);
}

TEST(Exchange, EveryMoveOfRandomGamesIsWorthWhatPlayingItOutGives) {
    constexpr std::array kStarts = {"r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -",
                                    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq -",
                                    "2rrq1k1/1b1ppb2/2n2n2/2P2P2/2p2p2/2N2N2/1B1PPB2/2RRQ1K1 w - -"};
    Random random(11);
    std::map<MoveKind, int> kinds;
    std::map<int, int> values;
    for (size_t game = 0; game < 240; ++game) {
        Position position = parse_fen(kStarts[game % kStarts.size()]);
        for (int ply = 0; ply < 40 && has_legal_move(position); ++ply) {
            const MoveList moves = legal_moves(position);
            for (const Move move : moves) {
                const int value = played_out_value(position, move);
                for (const int threshold :
                     {value, value + 1, 0, static_cast<int>(random.below(3000)) - 1200}) {
                    ASSERT_EQ(exchange_reaches(position, move, threshold), value >= threshold)
                        << to_fen(position) << ", " << to_uci(move) << ", threshold " << threshold;
                }
                ++kinds[move.kind()];
                ++values[value];
            }
            position.play(moves[random.below(moves.size())]);
        }
    }
    for (const MoveKind kind : {MoveKind::promotion, MoveKind::castling, MoveKind::en_passant}) {
        EXPECT_GT(kinds[kind], 30);
    }
    EXPECT_GT(values.size(), 20);
}

}  // namespace
}  // namespace plyline::chess
