#include "chess/board_bytes.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "chess/fen.h"
#include "chess/varied_positions.h"
#include "core/random.h"
#include "core/text.h"
#include "support/test_files.h"

namespace plyline::chess {
namespace {

TEST(BoardBytes, ABoardSetAtOnceEqualsOneBuiltByMoves) {
    for (const Position& played : varied_positions(240)) {
        Position position = played;
        position.set_board(Position::start().board());
        position.set_board(played.board());
        EXPECT_EQ(position, played);
    }
}

TEST(BoardBytes, NibblesFollowTheOccupiedSquaresFromEitherSide) {
    constexpr std::array<uint8_t, 16> kCodes = {15, 3, 9, 1, 12, 7, 2, 14, 5, 8, 11, 6, 13};
    for (const Position& position : varied_positions(240)) {
        for (const Color side : {Color::white, Color::black}) {
            std::array<uint64_t, 2> expected = {};
            size_t place = 0;
            for (int square = 0; square < 64; ++square) {
                if (const Piece piece = position.board()[square ^ 56 * index_of(side)];
                    piece != Piece::none) {
                    expected.at(place / 16) |= uint64_t{kCodes[index_of(piece)]} << place % 16 * 4;
                    ++place;
                }
            }
            EXPECT_EQ(pack_nibbles(position.board(), position.occupied(), side, kCodes), expected);
        }
    }
}

bool has_eight_ranks_of_eight(std::string_view board) {
    const std::vector<std::string_view> ranks = split(board, '/');
    return ranks.size() == 8 && std::ranges::all_of(ranks, [](std::string_view rank) {
               int squares = 0;
               for (const char letter : rank) {
                   squares += letter >= '1' && letter <= '8' ? letter - '0' : 1;
               }
               return squares == 8;
           });
}

// Most of these keep the number of squares and of slashes.
TEST(BoardBytes, AFenWithAMisplacedSlashIsRefused) {
    Random random(1);
    int refused = 0;
    for (const Position& position : varied_positions(600)) {
        const std::string fen = to_fen(position);
        std::string board = fen.substr(0, fen.find(' '));
        std::swap(board[board.find('/', random.below(board.rfind('/')))], board[random.below(board.size())]);
        if (!has_eight_ranks_of_eight(board)) {
            ++refused;
            EXPECT_TRUE(fails_with([&] { parse_fen(board + " w - -"); }, " squares")) << board;
        }
    }
    EXPECT_GT(refused, 400);
}

}  // namespace
}  // namespace plyline::chess
