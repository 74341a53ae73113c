#include "chess/game.h"

#include <gtest/gtest.h>

#include "chess/fen.h"
#include "chess/san.h"
#include "core/text.h"

namespace plyline::chess {
namespace {

Ending ending_after(std::string_view fen, std::string_view moves = "") {
    Game game(parse_fen(fen));
    for (const std::string_view san : split_words(moves)) {
        EXPECT_EQ(game.ending(), Ending::none) << "before " << san;
        game.play(parse_san(game.position(), san).value());
    }
    return game.ending();
}

TEST(Game, NoMoveIsMateInCheckAndStalemateOtherwise) {
    EXPECT_EQ(ending_after(kStartFen, "f3 e5 g4 Qh4"), Ending::checkmate);
    EXPECT_EQ(ending_after("7k/8/5K2/8/8/8/8/6Q1 w - -", "Qg6"), Ending::stalemate);
}

TEST(Game, MateOnTheHundredthPlyWins) {
    constexpr std::string_view kFen = "7k/8/6K1/8/8/8/8/R7 w - - 99 80";
    EXPECT_EQ(ending_after(kFen, "Ra8"), Ending::checkmate);
    EXPECT_EQ(ending_after(kFen, "Ra7"), Ending::fifty_moves);
}

TEST(Game, TheThirdOccurrenceDraws) {
    EXPECT_EQ(ending_after(kStartFen, "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8"), Ending::threefold_repetition);
}

TEST(Game, ALostRightMakesADifferentPosition) {
    EXPECT_EQ(ending_after("4k3/8/8/8/8/8/8/R3K3 w Q -", "Ra2 Kd8 Ra1 Ke8 Ra2 Kd8 Ra1 Ke8"), Ending::none);
    EXPECT_EQ(ending_after("4k3/8/8/3pP3/8/8/8/4K3 w - d6", "Kd1 Kd8 Ke1 Ke8 Kd1 Kd8 Ke1 Ke8"), Ending::none);
}

TEST(Game, MaterialIsInsufficientOnlyIfNoMateIsPossible) {
    for (const char* rank : {"4K3", "3NK3", "2B1K3", "b1B1K3"}) {
        EXPECT_EQ(ending_after(std::string("4k3/8/8/8/8/8/8/") + rank + " w - -"),
                  Ending::insufficient_material)
            << rank;
    }
    for (const char* rank : {"2NNK3", "1bB1K3", "1nB1K3", "R3K3"}) {
        EXPECT_EQ(ending_after(std::string("4k3/8/8/8/8/8/8/") + rank + " w - -"), Ending::none) << rank;
    }
}

}  // namespace
}  // namespace plyline::chess
