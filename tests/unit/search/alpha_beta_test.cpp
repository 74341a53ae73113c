#include "search/alpha_beta.h"

#include <set>

#include <gtest/gtest.h>

#include "chess/fen.h"
#include "chess/move_generation.h"
#include "chess/uci_move.h"
#include "chess/varied_positions.h"
#include "core/text.h"
#include "search/line_checks.h"
#include "search/material.h"
#include "search/uci_text.h"

namespace plyline::search {
namespace {

std::unique_ptr<Searcher> material_searcher() {
    return make_alpha_beta(std::make_unique<MaterialEvaluator>(), size_t{1} << 20);
}

Finding find_move(Searcher& searcher, const chess::Game& game, const Limits& limits,
                  bool is_stopped = false) {
    const std::atomic<bool> stop = is_stopped;
    return searcher.search(game, limits, stop, [](const Finding&) {});
}

// `position` is as UCI gives it.
Finding find_move(std::string_view position, const Limits& limits = {.nodes = 20'000}) {
    return find_move(*material_searcher(), parse_position_command(split_words(position)), limits);
}

std::string move_of(const Finding& finding) {
    return chess::to_uci(finding.line.at(0));
}

TEST(AlphaBeta, FindsMatesAndCountsThemInMoves) {
    const Finding back_rank = find_move("fen 6k1/5ppp/8/8/8/8/8/R3K3 w - -");
    EXPECT_EQ(move_of(back_rank), "a1a8");
    EXPECT_EQ(back_rank.mate_in, 1);
    const Finding smothered = find_move("fen r6k/6pp/7N/8/8/1Q6/8/6K1 w - -");
    EXPECT_EQ(move_of(smothered), "b3g8");
    EXPECT_EQ(smothered.mate_in, 2);
    EXPECT_EQ(find_move("fen r6k/6pp/7N/8/8/1Q6/8/6K1 w - - moves b3g8").mate_in, -1);
}

TEST(AlphaBeta, HasNoMoveOnceTheGameIsOver) {
    const Finding mated = find_move("startpos moves f2f3 e7e5 g2g4 d8h4");
    EXPECT_TRUE(mated.line.empty());
    EXPECT_EQ(mated.mate_in, 0);
    const Finding stalemated = find_move("fen 7k/5Q2/6K1/8/8/8/8/8 b - -");
    EXPECT_TRUE(stalemated.line.empty());
    EXPECT_FALSE(stalemated.mate_in);
}

TEST(AlphaBeta, SeesRecapturesAndStalemateBeyondItsDepth) {
    const Finding poisoned = find_move("fen 4k3/8/4p3/3p4/8/8/8/3QK3 w - -", {.depth = 1});
    EXPECT_NE(move_of(poisoned), "d1d5");
    EXPECT_EQ(poisoned.centipawns, 700);
    EXPECT_NE(move_of(find_move("fen 7k/5n2/8/8/8/5Q2/8/K7 w - -", {.depth = 1})), "f3f7");
}

TEST(AlphaBeta, SavesALostGameByPerpetualCheck) {
    const Finding finding = find_move("fen 6k1/6p1/8/7Q/8/8/qrr5/7K w - -");
    EXPECT_EQ(finding.centipawns, 0);
    EXPECT_FALSE(finding.mate_in);
}

TEST(AlphaBeta, TakesAThirdOccurrenceFromTheGameAsADrawButNotASecond) {
    const std::string start = "fen 1n2k3/8/8/8/8/8/8/QN2K3 w - - moves b1c3 b8c6 c3b1";
    EXPECT_LT(find_move(start, {.depth = 2}).centipawns, -500);
    const Finding third = find_move(start + " c6b8 b1c3 b8c6 c3b1", {.depth = 2});
    EXPECT_EQ(move_of(third), "c6b8");
    EXPECT_EQ(third.centipawns, 0);
}

TEST(AlphaBeta, KnowsTheFiftyMoveRuleAndThatMateComesFirst) {
    EXPECT_EQ(find_move("fen 4k3/8/8/8/8/8/8/R3K3 w - - 99 90").centipawns, 0);
    EXPECT_EQ(find_move("fen 4k3/8/8/8/8/8/7P/R3K3 w - - 99 90").line.at(0).from(), chess::Square::h2);
    EXPECT_EQ(find_move("fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 99 90").mate_in, 1);
    EXPECT_EQ(find_move("fen 4k3/8/8/8/8/8/8/N3K3 w - -").centipawns, 0);
}

TEST(AlphaBeta, KeepsANodeLimitAndGivesALegalLineThatDependsOnlyOnTheGame) {
    const std::unique_ptr<Searcher> used = material_searcher();
    for (const chess::Position& start : chess::varied_positions(90)) {
        used->start_game();
        const Finding finding = find_move(*used, chess::Game(start), {.nodes = 3000});
        const Finding fresh = find_move(*material_searcher(), chess::Game(start), {.nodes = 3000});
        EXPECT_LE(finding.nodes, 3000);
        EXPECT_EQ(finding.line, fresh.line);
        EXPECT_EQ(finding.centipawns, fresh.centipawns);
        ASSERT_FALSE(finding.line.empty());
        chess::Position position = start;
        for (const chess::Move move : finding.line) {
            ASSERT_TRUE(position.is_legal(move)) << to_fen(start);
            position.play(move);
        }
    }
}

TEST(AlphaBeta, HasAMoveHoweverSoonItMustStop) {
    const chess::Game game;
    for (const Finding& finding : {find_move(*material_searcher(), game, {.nodes = 0}),
                                   find_move(*material_searcher(), game, {.most_seconds = 0}),
                                   find_move(*material_searcher(), game, {}, true)}) {
        EXPECT_TRUE(game.position().is_legal(finding.line.at(0)));
        EXPECT_LT(finding.nodes, 1000);
    }
    EXPECT_EQ(find_move("startpos", {.depth = 4}).depth, 4);
}

TEST(AlphaBeta, AMateLimitFindsAMateByZugzwangAndEndsIfThereIsNone) {
    // Morphy's problem.
    const std::unique_ptr<Searcher> searcher = material_searcher();
    const chess::Game game(chess::parse_fen("kbK5/pp6/1P6/8/8/8/8/R7 w - -"));
    find_move(*searcher, game, {.depth = 6});
    const Finding finding = find_move(*searcher, game, {.mate = 2});
    EXPECT_EQ(move_of(finding), "a1a6");
    EXPECT_EQ(finding.mate_in, 2);
    EXPECT_EQ(find_move("fen 6k1/5ppp/8/8/8/8/8/R3K3 w - -", {.mate = 30}).depth, 1);
    // Lasker against Thomas, 1912: too deep for a search without pruning.
    const std::string lasker = "fen rn3rk1/pbppq1pp/1p2pb2/4N2Q/3PN3/3B4/PPP2PPP/R3K2R w KQ -";
    EXPECT_EQ(find_move(lasker, {.nodes = 100'000, .mate = 7}).mate_in, 7);
    const Finding none = find_move("startpos", {.mate = 2});
    EXPECT_FALSE(none.mate_in);
    EXPECT_EQ(none.depth, 3);
}

TEST(AlphaBeta, ChoosesAmongTheRootMovesHoweverSoonItMustStop) {
    using enum chess::Square;
    const chess::Game game(chess::parse_fen("6k1/5ppp/8/8/8/8/7r/R3K3 w - -"));
    const Limits limits = {.depth = 4, .root_moves = {{e1, f1}}};
    const std::unique_ptr<Searcher> searcher = material_searcher();
    EXPECT_EQ(move_of(find_move(*searcher, game, limits)), "e1f1");
    EXPECT_EQ(move_of(find_move(*searcher, game, limits, true)), "e1f1");
    EXPECT_EQ(move_of(find_move(*searcher, game, {.depth = 4})), "a1a8");
}

TEST(AlphaBeta, CountsNoTimeWhilePondering) {
    constexpr int kDepthOfHit = 6;
    std::atomic<bool> is_pondering = true;
    const Limits limits = {.most_seconds = 0, .enough_seconds = 0, .is_pondering = &is_pondering};
    const Finding last = material_searcher()->search(chess::Game(), limits, false, [&](const Finding& found) {
        is_pondering = found.depth < kDepthOfHit;
    });
    EXPECT_GE(last.depth, kDepthOfHit);
    EXPECT_LE(last.depth, kDepthOfHit + 1);
}

TEST(AlphaBeta, ItsLinesEndWithTheGameAndAMatesLineIsWhole) {
    EXPECT_GT(check_lines_of_games(*material_searcher(), 2000), 100);
}

TEST(VariedPositions, CoverEveryPieceCountForBothSidesWithoutCheck) {
    std::set<std::pair<int, chess::Color>> kinds;
    for (const chess::Position& position : chess::varied_positions(60)) {
        EXPECT_FALSE(position.defect() || position.in_check());
        kinds.emplace(chess::count(position.occupied()), position.side_to_move());
    }
    EXPECT_EQ(kinds.size(), 60);
}

}  // namespace
}  // namespace plyline::search
