#include "match/game_file.h"

#include "chess/fen.h"
#include "chess/uci_move.h"
#include "support/test_files.h"

namespace plyline::match {
namespace {

constexpr uint64_t kSampleFingerprint = 0xc0ffee;

std::string sample() {
    return file_contents(own_data("match/version-1.pgn"));
}

// What a file holds once it has been opened for more games.
std::string after_opening(const std::string& contents) {
    static const ScratchFolder folder;
    Log log;
    const std::string path = folder.write("a.pgn", contents);
    const GameFile file({.file = path}, log);
    return file_contents(path);
}

std::vector<GameRecord> records_in(const std::string& contents, std::optional<uint64_t> seed = std::nullopt) {
    const ScratchFolder folder;
    Log log;
    return GameFile({.file = folder.write("a.pgn", contents)}, log)
        .earlier_games([&](const GameRecord& record) {
            return record.match == MatchIdentity{kSampleFingerprint, seed.value_or(record.match.seed), 1};
        });
}

TEST(GameFile, ReadsVersion1) {
    const std::vector<GameRecord> records = records_in(sample());
    ASSERT_EQ(records.size(), 2U);
    EXPECT_EQ(records[0].match.seed, 42U);
    EXPECT_EQ(records[0].game, 1U);
    EXPECT_EQ(records[0].result, chess::PgnResult::black_won);
    EXPECT_EQ(records[1].fault, Fault::time_forfeit);
    EXPECT_EQ(records[1].side_at_fault, chess::Color::black);
    EXPECT_TRUE(records_in(sample(), 43).empty());
}

TEST(GameFile, ReadsVersion2) {
    const ScratchFolder folder;
    Log log;
    const GameFile file({.file = folder.write("a.pgn", file_contents(own_data("match/version-2.pgn")))}, log);
    const std::vector<GameRecord> records = file.earlier_games([](const GameRecord&) { return true; });
    ASSERT_EQ(records.size(), 2U);
    EXPECT_EQ(records[1].match, (MatchIdentity{0xd547386095f4fd6f, 5, 2}));
    EXPECT_EQ(records[1].game, 1U);
}

TEST(GameFile, RefusesALaterVersion) {
    std::string text = sample();
    text.replace(text.find("MatchRun \"1"), 11, "MatchRun \"3");
    EXPECT_TRUE(fails_with([&] { records_in(text); }, "game 1 (line 1): its MatchRun tag has version 3"));
}

TEST(GameFile, CutAtAnyByteItKeepsExactlyTheWholeGames) {
    const std::string text = sample();
    const size_t second_game = text.rfind("[Event");
    for (size_t size = 0; size <= text.size(); ++size) {
        const size_t one_or_none = size + 2 >= second_game ? second_game : 0;
        ASSERT_EQ(after_opening(text.substr(0, size)),
                  text.substr(0, size + 2 >= text.size() ? text.size() : one_or_none))
            << size;
    }
    EXPECT_EQ(after_opening(text + std::string(100, '\0')), text);
}

TEST(GameFile, NeverShortensSomeoneElsesText) {
    EXPECT_EQ(after_opening("[Event \"club\"]\n\n1. e4 e5"), "[Event \"club\"]\n\n1. e4 e5\n\n");
    EXPECT_EQ(after_opening(sample() + "My notes\n"), sample() + "My notes\n\n");
    EXPECT_TRUE(fails_with([] { after_opening("shopping list\n"); }, "is not PGN"));
}

TEST(GamePgn, HasScoresInPawnsAndMatesInPliesFromTheMoversSide) {
    PlayedGame played{chess::Game(chess::parse_fen("4k3/8/8/8/8/8/8/R3K3 b Q - 0 7"))};
    for (const char* move : {"e8d8", "e1c1", "d8e8", "d1d2", "e8e7"}) {
        played.game.play(parse_uci(played.game.position(), move).value());
    }
    for (const char* info : {"depth 9 score mate 3", "depth 8 score mate -2", "", "depth 7 score cp -5"}) {
        played.thoughts.push_back({.seconds = 0.25});
        played.thoughts.back().summary.add_info(parse_info(info));
    }
    played.result = chess::PgnResult::white_won;
    played.reason = "a {reason}";
    const Player player({.name = R"(say "x"\)", .command = "true"});
    const std::string text = game_pgn(played, {}, {}, player, player, {});
    EXPECT_NE(text.find(R"([White "say \"x\"\\"])"), std::string::npos);
    EXPECT_EQ(text.substr(text.find("\n\n") + 2),
              "7... Kd8 {book} 8. O-O-O+ {+M5/9 0.250s} Ke8 {-M4/8 0.250s} 9. Rd2 {0.250s} Ke7\n"
              "{-0.05/7 0.250s, a (reason)} 1-0\n\n");
}

}  // namespace
}  // namespace plyline::match
