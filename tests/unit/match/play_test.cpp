#include <set>

#include "chess/fen.h"
#include "match/adjudicator.h"
#include "match/clock.h"
#include "match/mating_chance.h"
#include "match/openings.h"
#include "match/scoreboard.h"
#include "support/test_files.h"

namespace plyline::match {
namespace {

using chess::Color;
using chess::PgnResult;

// The ply of the verdict and the verdict, for scores that start with White's.
std::pair<size_t, PgnResult> judged(const AdjudicationRules& rules,
                                    const std::vector<std::optional<int>>& scores, size_t capture_ply = 0) {
    Adjudicator adjudicator(rules);
    chess::Position position = chess::Position::start();
    for (size_t ply = 0; ply < scores.size(); ++ply) {
        position.pass();
        position.set_halfmove_clock(ply + 1 == capture_ply ? 0 : 1);
        const auto score =
            scores[ply] ? std::optional(Score{Score::Unit::centipawns, *scores[ply]}) : std::nullopt;
        if (const auto result = adjudicator.judge(position, score)) {
            return {ply + 1, *result};
        }
    }
    return {0, PgnResult::unfinished};
}

TEST(Adjudicator, ADrawNeedsAnUnbrokenRunFromBothSides) {
    const AdjudicationRules rules{.draw = {.moves = 2, .centipawns = 10}};
    EXPECT_EQ(judged(rules, {0, 0, 11, 10, -10, 0, 0}), std::pair(7UL, PgnResult::drawn));
    EXPECT_EQ(judged(rules, {0, 0, 0, std::nullopt, 0, 0, 0}).second, PgnResult::unfinished);
    EXPECT_EQ(judged({.draw = {3, 1, 10}}, {0, 0, 0, 0, 0, 0}), std::pair(6UL, PgnResult::drawn));
}

TEST(Adjudicator, ACaptureOrPawnMoveIsTheFirstPlyOfANewDrawCount) {
    EXPECT_EQ(judged({.draw = {.moves = 2}}, {0, 0, 0, 0, 0, 0, 0}, 3), std::pair(6UL, PgnResult::drawn));
}

TEST(Adjudicator, ATwoSidedResignationWaitsForTheWinnerAndComesOnTheLosersMove) {
    AdjudicationRules rules{.resign = {.moves = 2, .centipawns = 500}};
    const std::vector<std::optional<int>> scores = {-500, 0, -600, 500, -700, 900, -900};
    EXPECT_EQ(judged(rules, scores), std::pair(3UL, PgnResult::black_won));
    rules.is_two_sided = true;
    EXPECT_EQ(judged(rules, scores), std::pair(7UL, PgnResult::black_won));
}

TEST(Adjudicator, AsCutechessATwoSidedResignationNeedsTheWinnerToSeeAWin) {
    AdjudicationRules rules{.resign = {.moves = 1, .centipawns = 500}, .is_two_sided = true};
    EXPECT_EQ(judged(rules, {-500, -500, 500, -500}), std::pair(2UL, PgnResult::white_won));
    rules.follows_cutechess = true;
    EXPECT_EQ(judged(rules, {-500, -500, 500, -500}), std::pair(4UL, PgnResult::white_won));
}

TEST(Clock, AddsTheIncrementAndEachNewPeriod) {
    Clock white({.time_control = parse_time_control("2/1:00+0.5")});
    const Clock black({.time_control = parse_time_control("10")});
    EXPECT_EQ(white.go_command(Color::white, black),
              "go wtime 60500 btime 10000 winc 500 binc 0 movestogo 2\n");
    white.spend(10);
    EXPECT_EQ(black.go_command(Color::black, white), "go wtime 51000 btime 10000 winc 500 binc 0\n");
    white.spend(1);
    EXPECT_EQ(white.go_command(Color::white, black),
              "go wtime 110500 btime 10000 winc 500 binc 0 movestogo 2\n");
}

TEST(Clock, RefusesWhatIsNoTimeControl) {
    for (const char* text : {"", "0", "-1", "1+", "x/1", "1:2:3", "1+1+1", "1e99"}) {
        EXPECT_FALSE(parse_time_control(text)) << text;
    }
}

TEST(SearchSummary, KeepsTheLastExactScoreOfTheBestLine) {
    SearchSummary summary;
    summary.add_info(parse_info("depth 1 score cp 5 upperbound"));
    EXPECT_EQ(summary.score()->value, 5);
    summary.add_info(parse_info("depth 7 multipv 1 score mate -3 nodes 90 pv e2e4"));
    summary.add_info(parse_info("depth 7 multipv 2 score cp 1"));
    summary.add_info(parse_info("depth 8 score cp 40 lowerbound nodes 120"));
    summary.add_info(parse_info("depth 9 string score cp 2"));
    EXPECT_EQ(summary.score()->unit, Score::Unit::moves_to_mate);
    EXPECT_EQ(summary.score()->value, -3);
    EXPECT_EQ(summary.depth(), 7);
    EXPECT_EQ(summary.nodes(), 120);
}

TEST(OfferedOption, NamesAndChoicesMayHaveSpaces) {
    const OfferedOption option =
        parse_offered_option("name Play Style type combo default Calm var Calm var All In");
    EXPECT_EQ(option.name, "Play Style");
    EXPECT_FALSE(option.objection_to("all in"));
    EXPECT_EQ(option.objection_to("All"), "one of Calm, All In");
}

TEST(Schedule, SeedsMeetEveryoneOnTheSameOpenings) {
    const Schedule schedule({.rounds = 2, .gauntlet_seeds = 2}, 4);
    std::string games;
    for (uint64_t game = 0; game < schedule.games(); ++game) {
        const Fixture fixture = schedule.fixture(game);
        games += std::to_string(fixture.white) + std::to_string(fixture.black) + ":" +
                 std::to_string(fixture.opening) + " ";
    }
    EXPECT_EQ(games,
              "01:0 10:0 02:0 20:0 03:0 30:0 12:0 21:0 13:0 31:0 "
              "01:1 10:1 02:1 20:1 03:1 30:1 12:1 21:1 13:1 31:1 ");
    // Without the seeds' own games, 20:1 was the tenth.
    EXPECT_EQ(schedule.number_of_unsigned_game(9), 13U);
}

TEST(Scoreboard, CountsOnlyCompletePairsWhateverTheirOrder) {
    Scoreboard board(Schedule({}, 2), {"a", "b"});
    board.add({.game = 3, .result = PgnResult::black_won});
    board.add({.game = 0, .result = PgnResult::black_won, .fault = Fault::crash});
    board.add({.game = 2, .result = PgnResult::drawn});
    EXPECT_EQ(board.score(0).games, (std::array<uint64_t, 3>{1, 1, 1}));
    EXPECT_EQ(board.score(0).pairs, (std::array<uint64_t, 5>{0, 0, 0, 1, 0}));
    EXPECT_EQ(board.faults(0), (FaultCounts{0, 0, 1, 0}));
}

std::vector<uint64_t> rated_counts(const Scoreboard& board) {
    return {board.outcomes(0).begin(), board.outcomes(0).end()};
}

TEST(Scoreboard, RatesARepeatedPairOnce) {
    Scoreboard board(Schedule({}, 2), {"a", "b"});
    for (uint64_t game = 0; game < 200; ++game) {
        board.add({.game = game, .moves_checksum = game % 6, .result = PgnResult::white_won});
    }
    EXPECT_EQ(rated_counts(board), (std::vector<uint64_t>{0, 0, 3, 0, 0}));
    EXPECT_EQ(board.games_without_news(), 194U);
}

TEST(Scoreboard, RatesALossOnTimeButNoCrashAndNothingOnceATenthOfTheGamesCrash) {
    Scoreboard board(Schedule({.games_per_round = 1, .swaps_colors = false}, 2), {"a", "b"});
    const auto add = [&board](std::optional<Fault> fault) {
        board.add({.game = board.games(),
                   .moves_checksum = board.games(),
                   .result = PgnResult::black_won,
                   .fault = fault});
    };
    while (board.games() < 8) {
        add(std::nullopt);
    }
    add(Fault::time_forfeit);
    add(Fault::crash);
    EXPECT_EQ(rated_counts(board), (std::vector<uint64_t>{9, 0, 0}));
    add(Fault::illegal_move);
    EXPECT_EQ(rated_counts(board), (std::vector<uint64_t>{0, 0, 0}));
}

TEST(MatingChance, NeedsASeriesOfLegalMovesThatEndsInMate) {
    const std::vector<std::pair<const char*, bool>> can_white_mate = {
        {"6k1/8/2r5/8/8/8/8/K7 b - -", false},
        {"6k1/8/2r5/8/8/8/P7/K7 b - -", true},
        {"6k1/8/2q5/8/8/8/N7/K7 b - -", false},
        {"6k1/8/2r5/8/8/8/N7/K7 b - -", true},
        {"6k1/8/8/8/8/8/NN6/K7 b - -", true},
        {"6k1/8/2r5/8/8/8/1B6/K7 b - -", false},
        {"6k1/8/2n5/8/8/8/1B6/K7 b - -", true},
        {"6k1/8/2b5/8/8/8/1B6/K7 b - -", true},
        // Black's only move takes the queen.
        {"7k/6Q1/8/8/8/2r5/8/K7 b - -", false},
        // Neither king can pass the pawns.
        {"4k3/8/8/p1p1p1p1/P1P1P1P1/8/8/4K3 b - -", false},
        {"rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -", true},
    };
    for (const auto& [fen, expected] : can_white_mate) {
        EXPECT_EQ(can_ever_mate(chess::parse_fen(fen), Color::white), expected) << fen;
    }
}

TEST(Book, DropsOnlyTheCastlingRightsThatCannotBe) {
    const ScratchFolder folder;
    Log log;
    const std::string odds = "r3k3/8/8/8/8/8/8/4K2R w KQkq - 0 1";
    for (const std::string& text : {odds, "[FEN \"" + odds + "\"]\n\n*"}) {
        const Book book({.file = folder.write("book", text)}, log);
        EXPECT_EQ(to_fen(book.opening(0).game.start()), "r3k3/8/8/8/8/8/8/4K2R w Kq - 0 1");
    }
    EXPECT_TRUE(
        fails_with([&] { Book({.file = folder.write("book", "8/8 w KQkq -")}, log); }, "'8/8 w KQkq -"));
}

TEST(Openings, Chess960HasThatManyStartsWithStandardChessAt518) {
    std::set<std::string> starts;
    for (int number = 0; number < 960; ++number) {
        starts.insert(to_fen(chess960_start(number)));
    }
    EXPECT_EQ(starts.size(), 960U);
    EXPECT_EQ(chess960_start(518), chess::Position::start());
    EXPECT_TRUE(to_fen(chess960_start(0)).starts_with("bbqnnrkr/"));
}

TEST(Openings, RandomPliesNeverEndTheGame) {
    const Book book;
    const Openings openings({.random_plies = 120}, book, 1);
    for (uint64_t number = 0; number < 200; ++number) {
        const chess::Game game = openings.opening(number).game;
        ASSERT_EQ(game.moves().size(), 120U);
        ASSERT_EQ(game.ending(), chess::Ending::none);
    }
}

TEST(Book, IsTheSameAsWindowsSavesItAndLeavesOutFinishedGames) {
    const ScratchFolder folder;
    Log log;
    const std::string line = "4k3/8/8/8/8/8/8/R3K3 w Q -";
    const Book clean({.file = folder.write("a.epd", line + " 0 1\n")}, log);
    const Book saved({.file = folder.write(
                          "b.epd", "\xEF\xBB\xBF# mine\r\n\r\n" + line + " \r\n4k3/8/8/8/8/8/8/4K3 w - -")},
                     log);
    EXPECT_EQ(saved.size(), 1U);
    EXPECT_EQ(saved.fingerprint(), clean.fingerprint());
}

}  // namespace
}  // namespace plyline::match
