#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "doudizhu/game.h"
#include "doudizhu/move_generation.h"
#include "doudizhu/move_type.h"
#include "support/records.h"
#include "support/test_files.h"

namespace plyline::doudizhu {
namespace {

std::vector<std::string> legal_moves(Cards hand, Cards to_beat) {
    std::vector<Cards> moves;
    append_legal_moves(hand, to_beat, moves);
    std::vector<std::string> texts(moves.size());
    std::ranges::transform(moves, texts.begin(), &Cards::text);
    std::ranges::sort(texts);
    return texts;
}

std::string listed(std::string_view hand, std::string_view to_beat) {
    return fmt::format("{}", fmt::join(legal_moves(Cards::parse(hand), Cards::parse(to_beat)), " "));
}

// FNV-1a.
std::string hash_of(const std::vector<std::string>& moves) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char letter : fmt::format("{}", fmt::join(moves, " "))) {
        hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001b3;
    }
    return fmt::format("{:016x}", hash);
}

TEST(Rules, ALeaderMayNotPassAndAQuadTakesAnyTwoKickers) {
    EXPECT_EQ(listed("5555BR", "-"), "5 55 555 5555 5555BR 555B 555R B BR R");
}

TEST(Rules, AReplyIsHigherAndOfTheSameShapeOrElseExplodes) {
    EXPECT_EQ(listed("44667777BR", "55"), "- 66 77 7777 BR");
    EXPECT_EQ(listed("3333KKKKB", "9999"), "- KKKK");
    EXPECT_EQ(listed("2222", "BR"), "-");
}

TEST(Rules, AChainEndsAtTheAce) {
    EXPECT_EQ(listed("9TJQKA2", "89TJQ"), "- 9TJQK TJQKA");
}

TEST(Rules, APlaneWithATrioOfKickersGoesByItsHighestTrio) {
    EXPECT_EQ(listed("333444555222", "678999TTTJJJ"), "- 333444555222");
    EXPECT_EQ(classify(Cards::parse("777888999TTT")).kind, MoveKind::trio_chain);
}

TEST(Rules, CardsThatNoDeckHoldsAreRefused) {
    EXPECT_TRUE(fails_with([] { Cards::parse("33333"); }, "one deck"));
    EXPECT_TRUE(fails_with([] { Cards::parse("BB"); }, "one deck"));
    EXPECT_TRUE(fails_with([] { Cards::parse("3x"); }, "one deck"));
}

TEST(Rules, EveryMoveHasDouZerosTypeAndADeckGivesExactlyThose) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    std::vector<std::string> expected;
    for (const Record& row : read_records(outside_data("doudizhu/moves.tsv"))) {
        const MoveType type = classify(Cards::parse(row[0]));
        ASSERT_EQ(name_of(type.kind), row[1]) << row[0];
        ASSERT_EQ(std::to_string(type.length), row[2]) << row[0];
        expected.push_back(row[0]);
    }
    ASSERT_EQ(expected.size(), 29'985U);
    std::erase(expected, "-");
    std::ranges::sort(expected);
    EXPECT_TRUE(legal_moves(Cards::deck(), Cards()) == expected);
}

TEST(Rules, EveryHandHasDouZerosLegalMovesOnceEach) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    const std::vector<Record> rows = read_records(outside_data("doudizhu/legal_moves.tsv"));
    ASSERT_EQ(rows.size(), 4'572U);
    for (const Record& row : rows) {
        const std::vector<std::string> moves = legal_moves(Cards::parse(row[1]), Cards::parse(row[2]));
        ASSERT_EQ(std::to_string(moves.size()), row[3]) << row[1] << " on " << row[2];
        ASSERT_EQ(hash_of(moves), row[5]) << row[1] << " on " << row[2];
    }
}

TEST(Rules, DouZerosGamesTakeTheSameCourse) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    std::optional<Game> game;
    std::map<std::string, size_t> counts;
    for (const Record& line : read_records(outside_data("doudizhu/games.txt"))) {
        ++counts[line[0]];
        if (line[0] == "deal") {
            game.emplace(Deal{Cards::parse(line[1]), Cards::parse(line[2]), Cards::parse(line[3])});
        } else if (line[0] == "turn") {
            const View& view = game->view();
            ASSERT_FALSE(game->is_over());
            ASSERT_EQ(std::string_view("LDU").substr(view.seat, 1), line[2]);
            ASSERT_EQ(view.to_beat().text(), line[3]);
            ASSERT_EQ(hash_of(legal_moves(view.hand, view.to_beat())), line[6]);
            game->play(Cards::parse(line[4]));
        } else if (line[0] == "end") {
            ASSERT_TRUE(game->is_over());
            EXPECT_EQ(std::to_string(game->outcome().bombs), line[2]);
            EXPECT_EQ(game->outcome().points(), 2 * std::stoi(line[4]));
        }
    }
    EXPECT_EQ(counts["end"], 24U);
    EXPECT_EQ(counts["turn"], 1'091U);
}

}  // namespace
}  // namespace plyline::doudizhu
