#include "search/uci_text.h"

#include "chess/fen.h"
#include "core/text.h"
#include "support/test_files.h"

namespace plyline::search {
namespace {

GoCommand go(std::string_view text, chess::Color side = chess::Color::white) {
    chess::Position position = chess::Position::start();
    position.set_side_to_move(side);
    return parse_go_command(split_words(text), position);
}

chess::Game game_of(std::string_view text) {
    return parse_position_command(split_words(text));
}

TEST(UciText, APositionIsAStartAndLegalMoves) {
    EXPECT_EQ(to_fen(game_of("startpos moves e2e4").position()),
              "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1");
    EXPECT_EQ(to_fen(game_of("fen 4k3/8/8/8/8/8/8/RK6 w A - 0 1 moves b1a1").position()),
              "4k3/8/8/8/8/8/8/2KR4 b - - 1 1");
    EXPECT_TRUE(game_of("startpos moves").moves().empty());
    EXPECT_TRUE(fails_with([] { game_of("startpos moves e2e5"); }, "'e2e5' is not a legal move"));
    EXPECT_TRUE(fails_with([] { game_of("startpos e2e4"); }, "position needs"));
    EXPECT_TRUE(fails_with([] { game_of(""); }, "position needs"));
    EXPECT_TRUE(fails_with([] { game_of("fen"); }, "bad FEN"));
}

TEST(UciText, GoWithoutALimitIsInfinite) {
    EXPECT_TRUE(go("").is_infinite);
    EXPECT_TRUE(go("infinite").is_infinite);
    const GoCommand limited = go("nodes 5000 joho depth 7 movetime 250");
    EXPECT_FALSE(limited.is_infinite);
    EXPECT_EQ(limited.limits.nodes, 5000);
    EXPECT_EQ(limited.limits.depth, 7);
    EXPECT_EQ(limited.limits.most_seconds, 0.25);
    EXPECT_EQ(limited.ignored_words, std::vector<std::string_view>{"joho"});
    EXPECT_TRUE(fails_with([] { go("nodes"); }, "go nodes needs an integer"));
}

TEST(UciText, SearchMovesAreTheLegalOnesAfterThatWord) {
    using enum chess::Square;
    const GoCommand command = go("a2a3 searchmoves e2e4 e2e5 g1f3 ponder mate 3");
    EXPECT_EQ(command.limits.root_moves, (std::vector<chess::Move>{{e2, e4}, {g1, f3}}));
    EXPECT_EQ(command.ignored_words, (std::vector<std::string_view>{"a2a3", "e2e5"}));
    EXPECT_EQ(command.limits.mate, 3);
    EXPECT_TRUE(command.ponders);
    EXPECT_FALSE(command.is_infinite);
}

TEST(UciText, NodesAreSoftByTheOptionUnlessSoftNodesAreGivenToo) {
    EXPECT_FALSE(go("softnodes 50").is_infinite);
    const Limits soft = parse_go_command(split_words("nodes 50"), chess::Position::start(), true).limits;
    EXPECT_EQ(soft.enough_nodes, 50);
    EXPECT_FALSE(soft.nodes);
    const Limits both =
        parse_go_command(split_words("nodes 900 softnodes 50"), chess::Position::start(), true).limits;
    EXPECT_EQ(both.enough_nodes, 50);
    EXPECT_EQ(both.nodes, 900);
}

TEST(UciText, AMoveNeverGetsMoreThanHalfOfItsOwnClock) {
    EXPECT_LE(go("wtime 1000 btime 900000 winc 60000").limits.most_seconds.value(), 0.5);
    EXPECT_LE(go("wtime 900000 btime 1000 movestogo 1", chess::Color::black).limits.most_seconds.value(),
              0.5);
    EXPECT_EQ(go("wtime -20 winc 100").limits.most_seconds, 0);
    EXPECT_GT(go("wtime 60000").limits.enough_seconds.value(), 0.5);
    EXPECT_LT(go("wtime 60000").limits.most_seconds.value(), 10);
}

TEST(UciText, AnInfoLineHasAScoreInCentipawnsOrMoves) {
    const chess::Move castling(chess::Square::e1, chess::Square::h1, chess::MoveKind::castling);
    Finding finding = {.line = {castling}, .centipawns = -12, .depth = 3, .nodes = 500, .seconds = 0.25};
    EXPECT_EQ(info_line(finding, false), "info depth 3 score cp -12 nodes 500 nps 2000 time 250 pv e1g1\n");
    finding.mate_in = -2;
    EXPECT_EQ(info_line(finding, true), "info depth 3 score mate -2 nodes 500 nps 2000 time 250 pv e1h1\n");
}

}  // namespace
}  // namespace plyline::search
