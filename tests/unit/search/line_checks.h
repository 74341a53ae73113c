// What match runners demand of the lines that a search reports.
#pragma once

#include <gtest/gtest.h>

#include "chess/fen.h"
#include "search/searcher.h"

namespace plyline::search {

inline void check_line(chess::Game game, const Finding& finding) {
    SCOPED_TRACE(to_fen(game.position()));
    for (const chess::Move move : finding.line) {
        ASSERT_EQ(game.ending(), chess::Ending::none);
        ASSERT_TRUE(game.position().is_legal(move));
        game.play(move);
    }
    if (const std::optional<int> moves = finding.mate_in) {
        EXPECT_EQ(std::ssize(finding.line), *moves > 0 ? 2 * *moves - 1 : -2 * *moves);
        EXPECT_EQ(game.ending(), chess::Ending::checkmate);
    }
}

// Plays out endings that run into mates, repetitions and the fifty-move rule. Returns how many lines were
// mates.
inline int check_lines_of_games(Searcher& searcher, uint64_t nodes) {
    int mates = 0;
    for (const std::string_view fen :
         {"k7/8/2K5/8/8/8/8/7R w - - 0 1", "8/8/8/2k5/8/8/8/QR2K3 w - - 0 1",
          "6k1/8/8/8/8/8/R7/1R2K3 w - - 92 90", "6k1/6p1/8/7Q/8/8/qrr5/7K w - - 0 1",
          "r6k/6pp/7N/8/8/1Q6/8/6K1 w - - 0 1", "8/8/8/3k4/8/2n5/1P6/K7 w - - 90 90",
          "2k5/8/8/8/8/1q6/r7/6K1 w - - 0 1"}) {
        searcher.start_game();
        chess::Game game(chess::parse_fen(fen));
        const auto check = [&](const Finding& finding) {
            check_line(game, finding);
            mates += finding.mate_in ? 1 : 0;
        };
        while (game.ending() == chess::Ending::none) {
            const Finding last = searcher.search(game, {.nodes = nodes}, false, check);
            check(last);
            game.play(last.line.at(0));
        }
    }
    return mates;
}

}  // namespace plyline::search
