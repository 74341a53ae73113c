#include <filesystem>

#include "chess/uci_move.h"
#include "leela/data/convert/entries.h"
#include "leela/data/convert/game_selector.h"
#include "leela/data/convert/move_accuracy.h"
#include "leela_data/chunks.h"

namespace plyline::leela {
namespace {

chess::PgnTags tags_of(const FlagValues& values) {
    chess::PgnTags tags;
    for (const auto& [name, value] : values) {
        tags.add(name, value);
    }
    return tags;
}

bool is_selected(const FlagValues& flags, const FlagValues& tags) {
    return GameSelector(options_of(flags)).choose(tags_of(tags)).refusal.empty();
}

TEST(GameSelection, ANameMatchesItsOtherSpellingsButNoOtherPerson) {
    for (const char* name : {"Müller, Jörg", "MULLER,JORG", "M\xFCller,J\xF6rg",
                             "Jo\xCC\x88rg  Mu\xCC\x88ller", "FM Jörg Müller", "Jörg Müller (2105)"}) {
        EXPECT_TRUE(is_selected({{"player", "Jörg Müller"}}, {{"Black", name}})) << name;
    }
    for (const char* name : {"Müller", "Müller,J", "Müller, Jörg Peter", "Wim Jörg Müller", "?", ""}) {
        EXPECT_FALSE(is_selected({{"player", "Jörg Müller"}}, {{"Black", name}})) << name;
    }
    for (const char* name : {"ann-b", "b_ann", "ann_b2"}) {
        EXPECT_FALSE(is_selected({{"player", "ann_b"}}, {{"White", name}})) << name;
    }
    EXPECT_TRUE(fails_with([] { is_selected({{"player", ", "}}, {}); }, "is not a name"));
}

TEST(GameSelection, ARatingIsThePlayersOwnOrElseBothSides) {
    const FlagValues flags = {{"player", "a"}, {"min-elo", "1500"}, {"max-elo", "1500"}};
    for (const char* rating : {"1500", "1500?", "1500P", "1500/12", "1500.0", "1,500"}) {
        EXPECT_TRUE(is_selected(flags, {{"White", "a"}, {"WhiteElo", rating}, {"BlackElo", "900"}}))
            << rating;
    }
    EXPECT_TRUE(is_selected(flags, {{"Black", "a"}, {"BlackELO", "1500"}}));
    for (const char* rating : {"?", "-", "", "0", "1501"}) {
        EXPECT_FALSE(is_selected({{"max-elo", "1500"}}, {{"WhiteElo", "900"}, {"BlackElo", rating}}))
            << rating;
    }
}

TEST(GameSelection, SpeedsFollowLichessForEveryWayOfWritingAClock) {
    const std::map<Speed, std::vector<std::string>> controls = {
        {Speed::ultrabullet, {"15+0", "10+0.1"}},
        {Speed::bullet, {"30", "0+1", "120+1", "179"}},
        {Speed::blitz, {"180", "300+3", "3+2", "*180", "3 min + 2 sec", "G/5;d0"}},
        {Speed::rapid, {"480+0", "600", "900+10", "15+10", "15'+10''"}},
        {Speed::classical, {"1500+0", "90+30", "40/7200:20/3600:900+30", "40/5400+30:1800+30", "G/90 d5"}},
        {Speed::correspondence, {"-", "1/86400", "1/259200", "3 days per move"}}};
    for (const auto& [speed, texts] : controls) {
        for (const std::string& text : texts) {
            EXPECT_EQ(pace_of(tags_of({{"TimeControl", text}})).speed, speed) << text;
        }
    }
    EXPECT_EQ(pace_of(tags_of({{"TimeControl", "90+30"}, {"Site", "https://lichess.org/a"}})).speed,
              Speed::rapid);
    EXPECT_EQ(pace_of(tags_of({{"TimeControl", "?"}, {"Event", "World Blitz 2019"}})).speed, Speed::blitz);
    EXPECT_EQ(pace_of(tags_of({{"EventType", "swiss (rapid)"}})).speed, Speed::rapid);
    EXPECT_EQ(pace_of(tags_of({{"EventType", "tourn"}})).speed, Speed::classical);
    EXPECT_EQ(pace_of(tags_of({{"Event", "Rapid & Blitz"}})).speed, std::nullopt);
}

TEST(GameSelection, AnExactControlMatchesByValue) {
    EXPECT_TRUE(is_selected({{"time-control", "600+0"}}, {{"TimeControl", "600"}}));
    EXPECT_TRUE(is_selected({{"time-control", "Bullet, 3m+2"}}, {{"TimeControl", "180+2"}}));
    EXPECT_TRUE(is_selected({{"time-control", "90+30"}}, {{"TimeControl", "90+30"}}));
    EXPECT_TRUE(is_selected({{"time-control", "5400+30"}}, {{"TimeControl", "90+30"}}));
    EXPECT_FALSE(is_selected({{"time-control", "180"}}, {{"TimeControl", "180+2"}}));
    EXPECT_FALSE(is_selected({{"time-control", "-"}}, {}));
    EXPECT_TRUE(fails_with([] { is_selected({{"time-control", "blits"}}, {}); }, "one of ultrabullet"));
}

TEST(PlayerRecords, AreThePlayersAmongThoseOfTheWholeGameByteForByte) {
    constexpr size_t kRecordBytes = 8356;
    const ScratchFolder folder;
    convert_games({own_data("leela/players.pgn")}, folder.path("all/"));
    convert_games({own_data("leela/players.pgn")}, folder.path("ann/"), {{"player", "ann_b"}});
    for (const int game : {1, 2, 3, 4}) {
        const std::string whole = inflated_file(folder.path(fmt::format("all/training.{}.gz", game)));
        std::string hers;
        for (size_t ply = game % 2 == 1 ? 0 : 1; ply * kRecordBytes < whole.size(); ply += 2) {
            hers += whole.substr(ply * kRecordBytes, kRecordBytes);
        }
        EXPECT_TRUE(inflated_file(folder.path(fmt::format("ann/training.{}.gz", game))) == hers) << game;
    }
    EXPECT_FALSE(std::filesystem::exists(folder.path("ann/training.5.gz")));

    Log silent;
    const auto reader = open_chunk_entries(folder.path("ann/training.2.gz"), std::nullopt, false, silent);
    std::vector<int> plies;
    for (data::Entry entry; reader->read(entry);) {
        plies.push_back(entry.ply);
    }
    EXPECT_EQ(plies, (std::vector{1, 3}));
}

TEST(MoveAccuracy, TheOpponentsMovesAreRecoveredAndCopiesCountOnce) {
    const ScratchFolder folder;
    const std::string game =
        "[Black \"a\"]\n\n1. e4 Nf6 2. e5 d5 3. exd6 e6 4. dxc7 Be7 5. cxb8=N O-O 1-0\n\n";
    for (const char* net : {"leela", "leela:input-format=5"}) {
        convert_games({folder.write("a.pgn", game + game)}, folder.path("a.tar"),
                      {{"player", "a"}, {"net", net}});
        const std::vector<PlayedGame> games = read_held_out_moves(folder.path("a.tar"), 1, 100);
        ASSERT_EQ(games.size(), 1);
        ASSERT_EQ(games[0].size(), 5);
        std::string moves;
        for (const chess::Move move : games[0].back().before.moves()) {
            moves += to_uci(move) + " ";
        }
        EXPECT_EQ(moves + to_uci(games[0].back().move), "e2e4 g8f6 e4e5 d7d5 e5d6 e7e6 d6c7 f8e7 c7b8n e8g8");
    }
}

TEST(MoveAccuracy, TheErrorBarComesFromGamesAndNotFromPositions) {
    for (const double moves : {1, 50}) {
        std::vector<GameCount> games(5, {0, moves});
        games.insert(games.end(), 5, {moves, moves});
        const ShareEstimate estimate = estimate_share(games);
        EXPECT_EQ(estimate.share, 0.5);
        // Five zeros and five ones have a standard error of 1/6, and a table gives t = 2.262.
        EXPECT_NEAR(estimate.margin.value_or(0), 2.262 / 6, 1e-3);
        games.pop_back();
        EXPECT_FALSE(estimate_share(games).margin);
    }
}

TEST(MoveAccuracy, TheGainIsPairedByGame) {
    const PlayedGame two_moves(2);
    const std::vector<PlayedGame> games(10, two_moves);
    MoveHits before;
    MoveHits after;
    for (int game = 0; game < 10; ++game) {
        before.insert(before.end(), {game < 5, false});
        after.insert(after.end(), {game < 5, true});
    }
    const MoveAccuracy accuracy = measure_accuracy(games, before, after, 0);
    const ShareEstimate gain = accuracy.gain.value_or(ShareEstimate());
    EXPECT_EQ(accuracy.positions, 20);
    EXPECT_EQ(accuracy.after.share, 0.75);
    EXPECT_GT(accuracy.after.margin, 0.1);
    EXPECT_EQ(gain.share, 0.5);
    EXPECT_EQ(gain.margin, 0);
    EXPECT_EQ(measure_accuracy(games, before, after, 1).games, 0);
}

}  // namespace
}  // namespace plyline::leela
