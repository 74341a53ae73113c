#include "chess/pgn_reader.h"

#include <gtest/gtest.h>

#include "chess/pgn_movetext.h"
#include "chess/pgn_replay.h"
#include "chess/uci_move.h"
#include "core/error.h"
#include "core/text.h"
#include "support/test_files.h"

namespace plyline::chess {
namespace {

std::vector<PgnGame> games_in_file(const std::string& path,
                                   PgnContent content = PgnContent::tags_and_movetext) {
    PgnReader reader(path, content);
    std::vector<PgnGame> games;
    while (const PgnGame* game = reader.next()) {
        games.push_back(*game);
    }
    return games;
}

std::vector<PgnGame> games_in(std::string_view text, PgnContent content = PgnContent::tags_and_movetext) {
    const ScratchFolder folder;
    return games_in_file(folder.write("games.pgn", text), content);
}

// "White/final token" for each game.
std::string outline(std::string_view text, PgnContent content) {
    std::string games;
    for (const PgnGame& game : games_in(text, content)) {
        games += fmt::format("{}/{}{} ", game.tags.find("White").value_or("-"),
                             game.final_token ? "wdb*"[static_cast<int>(*game.final_token)] : '-',
                             game.damage.empty() ? "" : "!");
    }
    return games;
}

void expect_outline(std::string_view text, std::string_view expected) {
    EXPECT_EQ(outline(text, PgnContent::tags_only), expected) << text;
    EXPECT_EQ(outline(text, PgnContent::tags_and_movetext), expected) << text;
}

std::string replayed(std::string_view text) {
    const PgnMainLine line = replay_main_line(games_in(text).at(0));
    std::string moves;
    for (const PgnMove& move : line.moves) {
        moves +=
            to_uci(move.move, line.is_chess960) + (move.comment.empty() ? " " : "{" + move.comment + "} ");
    }
    return moves + line.fault_text;
}

TEST(PgnReader, AGameEndsAtATagAfterMovetextOrAtARepeatedTag) {
    expect_outline("[White \"a\"]\n1-0\n[Black \"b\"]\n\n[White \"b\"]\n[White \"c\"]\n\n1. e4 *",
                   "a/w b/- c/* ");
}

TEST(PgnReader, FilesJoinedWithoutANewlineOrWithAMarkKeepEveryGame) {
    expect_outline("[White \"a\"]\r\n1. e4 1-0\uFEFF[White \"b\"]\r0-1[White \"c\"]\n1/2\n\x1A",
                   "a/w b/b c/d ");
}

TEST(PgnReader, WholeGamesMayStandOnOneLine) {
    expect_outline("[Event \"e\"][White \"a\"] 1. e4 {x} e5 {y} 1-0 [White \"b\"] [Site \"s\"] 0-1\n",
                   "a/w b/b ");
}

TEST(PgnReader, TagsInsideCommentsStartNoGame) {
    expect_outline(
        "[White \"a\"]\n1. e4 {see\n[White \"x\"]\n[%clk 1]\n0-1\n} e5 ; { [White \"y\"]\n%{\n1-0 {end}\n",
        "a/w ");
}

TEST(PgnReader, AGameCutInsideACommentDoesNotSwallowTheNext) {
    expect_outline("[White \"a\"]\n1. e4 {0.3\n[White \"b\"]\n1-0\n[White \"c\"]\n1. d4 {x} 0-1\n",
                   "a/-! b/w c/b ");
    expect_outline("[White \"a\"]\n1. e4 {0.3[White \"b\"]\n[Black \"c\"]\n1-0\n", "a/-! b/w ");
}

TEST(PgnReader, ATitleIsNoGameButBareMovesAre) {
    expect_outline("My games\n\n[White \"a\"]\n1. e4 1-0\n\n1. d4 0-1\n1.c4 *\n", "a/w -/b -/* ");
    expect_outline("name,rating\n[section]\n", "");
}

TEST(PgnReader, ATagThatIsCutShortMarksItsGame) {
    const std::vector<PgnGame> games = games_in("[White \"a\"]\n[Black \"b");
    ASSERT_EQ(games.size(), 1);
    EXPECT_TRUE(games[0].damage.starts_with("line 2 is not a whole tag")) << games[0].damage;
}

TEST(PgnReader, TagValuesSurviveEscapesAndTheirAbsence) {
    const PgnTags tags = games_in(R"([A "x \"y\" \\ z"]
[B "ends in \"]
[C "bare "quotes""]
  [ D  "a "] b" ]
[E "x\"] [F \"y"]
)")[0]
                             .tags;
    ASSERT_EQ(tags.size(), 5);
    EXPECT_EQ(tags.find("A"), R"(x "y" \ z)");
    EXPECT_EQ(tags.find("B"), R"(ends in \)");
    EXPECT_EQ(tags.find("C"), R"(bare "quotes")");
    EXPECT_EQ(tags.find("D"), R"(a "] b)");
    EXPECT_EQ(tags.find("E"), R"(x"] [F "y)");
}

TEST(PgnReader, TheResultTagWinsOverTheFinalToken) {
    const std::vector<PgnGame> games = games_in("[Result \"1-0\"]\n0-1\n[White \"a\"]\n0-1\n");
    EXPECT_EQ(games.at(0).result(), PgnResult::white_won);
    EXPECT_TRUE(games.at(0).has_conflicting_results());
    EXPECT_EQ(games.at(1).result(), PgnResult::black_won);
    EXPECT_FALSE(games.at(1).has_conflicting_results());
}

TEST(PgnReader, KnowsPgnByItsStart) {
    EXPECT_TRUE(starts_like_pgn("\uFEFF\n; mine\n[Event \"x"));
    EXPECT_TRUE(starts_like_pgn(std::string_view("\xFF\xFE[\0A\0 \0\"\0", 10)));
    EXPECT_FALSE(starts_like_pgn("fen 8/8/8/8/8/8/8/8 w - - 0 1\n"));
    EXPECT_FALSE(starts_like_pgn("BINP\x01\x02\n[A \"x\"]"));
}

TEST(PgnReplay, KeepsTheMainLineAndItsComments) {
    EXPECT_EQ(replayed("[A \"\"]\n{intro} 1.e4!?{a}{b} $1 (1. d4 {)} (1. c4) d5) 1... e5 +- 2.\ng1f3;c\n1-0"),
              "e2e4{a b} e7e5 g1f3{c} ");
}

TEST(PgnReplay, StopsAtAMoveThatItCannotPlayAndSaysWhere) {
    EXPECT_EQ(replayed("1. e4 e5 2. Ke3 d6 *"), "e2e4 e7e5 ply 3: 'Ke3' is illegal, ambiguous or not a move");
    EXPECT_EQ(replayed("1. e4 -- *"), "e2e4 ply 2: '--' is a null move");
    EXPECT_EQ(replayed("1. e4 (1. d4 *"), "e2e4 a variation is never closed");
    EXPECT_EQ(replayed("[Variant \"Atomic\"]\n1. e4 *"), "the variant 'Atomic' is not chess");
}

TEST(PgnReplay, AFenAloneSetsThePositionAndMayShowChess960) {
    EXPECT_EQ(replayed("[FEN \"4k3/8/8/8/8/8/8/6KR w K - 0 1\"]\n1. 0-0 *"), "g1h1 ");
}

size_t usable_plies(const PgnGame& game) {
    const PgnMainLine line = replay_main_line(game);
    if (line.fault != PgnFault::other_variant && line.fault != PgnFault::null_move) {
        return line.moves.size();
    }
    // The table counts these games' moves as written.
    size_t plies = 0;
    MovetextScanner scanner(game.movetext);
    while (const std::optional<MovetextToken> token = scanner.next()) {
        plies += token->kind == MovetextToken::Kind::move ? 1 : 0;
    }
    return plies;
}

TEST(PgnReader, OtherProgramsFilesGiveTheirKnownGamesResultsAndPlies) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    LineReader table(outside_data("rating/odd-pgn/expected.tsv"));
    table.next();
    while (const std::optional<std::string_view> row = table.next()) {
        const std::vector<std::string_view> cells = split(*row, '\t');
        const std::string path = outside_data("rating/odd-pgn/" + std::string(cells[0]));
        std::string results;
        std::string plies;
        for (const PgnGame& game : games_in_file(path)) {
            results += fmt::format(",{}", game.tags.find("Result").value_or("none"));
            plies += fmt::format(",{}", usable_plies(game));
        }
        EXPECT_EQ(std::to_string(games_in_file(path, PgnContent::tags_only).size()), cells[1]) << cells[0];
        EXPECT_EQ(results.substr(1), cells[2]) << cells[0];
        EXPECT_EQ(plies.substr(1), cells[3]) << cells[0];
    }
    EXPECT_GT(table.line_number(), 10);
}

}  // namespace
}  // namespace plyline::chess
