// marlinformat, viriformat and text.
#include <algorithm>

#include "chess/fen.h"
#include "chess/uci_move.h"
#include "data/game_split.h"
#include "random_games.h"
#include "support/test_files.h"

namespace plyline::data {
namespace {

std::string contents_in_hex(const std::string& path) {
    std::string hex;
    for (const char byte : file_contents(path)) {
        hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
    }
    return hex;
}

// The expected bytes were worked out from the layouts in plyline-data(5).
TEST(WhiteViewFormats, ScoresAndResultsAreStoredForWhite) {
    const ScratchFolder folder;
    Entry first = {
        .position = chess::parse_fen("r3k3/8/8/8/8/8/8/4K3 b q - 7 2"), .score = -35, .ply = 3, .result = -1};
    first.move = *parse_uci(first.position, "e8c8");
    Entry second = {.position = first.position.after(first.move), .score = 2, .ply = 4, .result = 1};
    second.move = *parse_uci(second.position, "e1e2");

    const std::string board =
        "1000000000000011"
        "e50d0000000000000000000000000000"
        "c0070200";
    write_entries(folder.path("a.marlin"), {first});
    EXPECT_EQ(contents_in_hex(folder.path("a.marlin")), board + "23000200");
    write_entries(folder.path("a.vf"), {first, second});
    EXPECT_EQ(contents_in_hex(folder.path("a.vf")), board +
                                                        "00000200"
                                                        "3c8e2300"
                                                        "04030200"
                                                        "00000000");
    write_entries(folder.path("a.txt"), {first, second});
    EXPECT_EQ(file_contents(folder.path("a.txt")),
              "r3k3/8/8/8/8/8/8/4K3 b q - 7 2 | 35 | 1.0\n2kr4/8/8/8/8/8/8/4K3 w - - 8 3 | 2 | 1.0\n");
}

TEST(WhiteViewFormats, TextTakesEachSpellingAndRefusesTheRest) {
    const ScratchFolder folder;
    const std::string board = "4k3/8/8/8/8/8/8/4K2R";
    const std::vector<Entry> entries = read_entries(folder.write(
        "a.txt",
        fmt::format(
            "fen | score | result\n\n{0} w|5|[1.0]\n# note\n{0} b K - | 5 | 0\n{0} b - - 3 0 | -7 | 1/2",
            board)));
    ASSERT_EQ(entries.size(), 3);
    EXPECT_EQ(std::tuple(entries[0].score, entries[0].result, entries[0].ply), std::tuple(5, 1, 0));
    EXPECT_EQ(std::tuple(entries[1].score, entries[1].result, entries[1].ply), std::tuple(-5, 1, 1));
    EXPECT_EQ(std::tuple(entries[2].score, entries[2].result, entries[2].ply), std::tuple(7, 0, 1));
    for (const auto& [rest, cause] : {std::pair{" w | 0.31 | 1.0", "line 2: the score '0.31'"},
                                      {" w | 40000 | 1.0", "line 2: the score '40000'"},
                                      {" w | 5 | -1", "line 2: the result '-1'"},
                                      {" w | 5", "not of the form"},
                                      {" x | 5 | 1.0", "line 2: bad FEN"}}) {
        const std::string path =
            folder.write("bad.txt", fmt::format("{0} w | 1 | 1.0\n{0}{1}\n", board, rest));
        EXPECT_TRUE(fails_with([&] { read_entries(path); }, cause));
    }
}

TEST(WhiteViewFormats, ViriformatRecoversTheMovesBetweenPositionsAndOwnsUpToTheRest) {
    const ScratchFolder folder;
    std::vector<Entry> game = random_games(1, 3);
    write_entries(folder.path("a.marlin"), game);
    const std::vector<std::string> losses =
        write_entries(folder.path("a.vf"), read_entries(folder.path("a.marlin")));
    ASSERT_EQ(losses.size(), 1);
    EXPECT_TRUE(losses[0].ends_with("made one up, quiet where possible, for 1")) << losses[0];
    const std::vector<Entry> recovered = read_entries(folder.path("a.vf"));
    game.back().move = recovered.back().move;
    EXPECT_TRUE(recovered == game);
}

TEST(WhiteViewFormats, ViriformatBlocksHoldEveryRecordOnceThoughNothingMarksAGame) {
    const ScratchFolder folder;
    // Whole games, and then games of one position, whose headers are full of zeros.
    std::vector<Entry> entries = read_entries(own_data("games.binpack"));
    const std::vector<Entry> games = entries;
    entries.insert(entries.end(), games.rbegin(), games.rbegin() + 2000);
    write_entries(folder.path("a.vf"), entries);
    const std::vector<Sample> once = samples_by_entries(folder.path("a.vf"));
    const std::string part = file_contents(folder.path("a.vf"));
    std::string whole;
    std::vector<Sample> expected;
    while (whole.size() < 6'000'000) {
        whole += part;
        expected.insert(expected.end(), once.begin(), once.end());
    }
    EXPECT_TRUE(samples_by_blocks(folder.write("many.vf", whole)) == expected);
    expected.pop_back();
    EXPECT_TRUE(samples_by_blocks(folder.write("cut.vf", whole.substr(0, whole.size() - 3))) == expected);

    // The search for the second block's first game must not skip damage in silence.
    std::fill_n(whole.begin() + static_cast<ptrdiff_t>(whole.size() / 6), 2000, '\xFF');
    EXPECT_TRUE(fails_with([&] { samples_by_blocks(folder.write("bad.vf", whole)); }, "damaged"));
}

// The figures are those of the bullet data's README.
TEST(WhiteViewFormats, RealViriformatHasItsKnownGames) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    const std::vector<Entry> entries = read_entries(outside_data("bullet/test-vf.bin"));
    EXPECT_TRUE(samples_by_blocks(outside_data("bullet/test-vf.bin")) ==
                samples_by_entries(outside_data("bullet/test-vf.bin")));
    std::vector<int> lengths;
    std::vector<int> results;
    std::array<int, 4> kinds = {};
    for (size_t index = 0; index < entries.size(); ++index) {
        const Entry& entry = entries[index];
        if (index == 0 || !follows_by_move(entries[index - 1], entry)) {
            lengths.push_back(0);
            results.push_back(
                1 + (entry.position.side_to_move() == chess::Color::white ? entry.result : -entry.result));
        }
        ++lengths.back();
        ++kinds[static_cast<size_t>(entry.move.kind())];
    }
    EXPECT_EQ(lengths, (std::vector{168, 104, 68, 182, 120, 145, 108, 140, 58}));
    EXPECT_EQ(results, (std::vector{1, 2, 1, 2, 2, 2, 1, 2, 1}));
    EXPECT_EQ(kinds, (std::array{1082, 2, 8, 1}));
    EXPECT_EQ(to_fen(entries[0].position, chess::CastlingNotation::shredder),
              "1brkrqbn/pp1p1ppp/1n2p3/1Q6/2p3PP/4P1N1/PPPP1P2/BRKBN1R1 b GBec - 0 5");
    EXPECT_EQ(to_fen(entries[1093 - 58].position, chess::CastlingNotation::shredder),
              "nrqk1bbr/p1pp1pp1/3n4/1p2p2p/1P4P1/N1P5/P2PPP1P/N1QBRKBR w HEhb - 1 5");
    std::string opening;
    for (const Entry& entry : std::span(entries).first(4)) {
        opening += fmt::format("{} {} ", to_uci(entry.move), entry.score);
    }
    EXPECT_EQ(opening, "f7f6 -72 d1e2 83 b8d6 -53 g3e4 98 ");
}

}  // namespace
}  // namespace plyline::data
