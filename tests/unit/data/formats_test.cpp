#include <algorithm>

#include "chess/fen.h"
#include "core/error.h"
#include "core/random.h"
#include "data/format.h"
#include "data/position_filter.h"
#include "random_games.h"
#include "support/test_files.h"

namespace plyline::data {
namespace {

TEST(Formats, GamesSurviveEachFormatThatHoldsThem) {
    const ScratchFolder folder;
    const std::vector<Entry> entries = wild_games(600);
    for (const auto kind :
         {chess::MoveKind::promotion, chess::MoveKind::castling, chess::MoveKind::en_passant}) {
        EXPECT_GT(std::ranges::count(entries, kind, [](const Entry& entry) { return entry.move.kind(); }),
                  10);
    }
    for (const char* name : {"a.binpack", "a.bin", "a.plain"}) {
        EXPECT_TRUE(write_entries(folder.path(name), entries).empty()) << name;
        EXPECT_TRUE(read_entries(folder.path(name)) == entries) << name;
        EXPECT_TRUE(samples_by_blocks(folder.path(name)) == samples_by_entries(folder.path(name))) << name;
    }
}

TEST(Formats, TheStoredGamesAreTheSeededOnes) {
    const ScratchFolder folder;
    write_entries(folder.path("a.binpack"), random_games(20000, 1));
    EXPECT_TRUE(file_contents(folder.path("a.binpack")) == file_contents(own_data("games.binpack")));
}

TEST(Formats, BlocksHoldEveryRecordOnceWhereverChunksFall) {
    const ScratchFolder folder;
    const std::string chunk = file_contents(own_data("games.binpack"));
    std::string chunks;
    for (int copy = 0; copy < 70; ++copy) {
        chunks += chunk;
    }
    EXPECT_EQ(samples_by_blocks(folder.write("many.binpack", chunks)).size(), 70 * 20032);

    // Of three blocks, the second starts with chunk 24. Its search must not skip damage in silence.
    for (size_t copy = 23; copy <= 26; ++copy) {
        std::string damaged = chunks;
        damaged[copy * chunk.size()] = 'X';
        EXPECT_TRUE(
            fails_with([&] { samples_by_blocks(folder.write("bad.binpack", damaged)); }, "start with BINP"));
    }
    const std::vector<Entry> games = random_games(60000, 2);
    for (const char* name : {"a.bin", "a.bf", "a.marlin"}) {
        write_entries(folder.path(name), games);
        EXPECT_TRUE(samples_by_blocks(folder.path(name)) == samples_by_entries(folder.path(name))) << name;
    }
}

TEST(Formats, DamageInsideABinpackGameNamesTheRecordAfterTheLastThatWasRead) {
    const ScratchFolder folder;
    const std::vector<Entry> game = random_games(1, 4);
    write_entries(folder.path("a.binpack"), game);
    std::string bytes = file_contents(folder.path("a.binpack"));
    bytes.replace(bytes.size() - 12, 12, 12, '\xFF');
    const auto reader = find_format("binpack")->open_reader(ByteReader(folder.write("bad.binpack", bytes)));
    size_t count = 0;
    try {
        for (Entry entry; reader->read(entry); ++count) {
            EXPECT_TRUE(count + 12 >= game.size() || entry == game[count]);
        }
        FAIL();
    } catch (const Error& error) {
        EXPECT_GE(count + 12, game.size());
        EXPECT_NE(std::string(error.what()).find(fmt::format("record {}, in the game at byte 8", count + 1)),
                  std::string::npos)
            << error.what();
    }
}

TEST(Formats, BulletformatTurnsTheBoardToTheMover) {
    const ScratchFolder folder;
    const chess::Position position =
        chess::parse_fen("rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1");
    const std::vector<std::string> losses =
        write_entries(folder.path("a.bf"), {{.position = position, .score = -35, .ply = 1, .result = -1},
                                            {.position = position, .score = kNoScore}});
    std::string hex;
    for (const char byte : file_contents(folder.path("a.bf"))) {
        hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
    }
    EXPECT_EQ(hex, "ffff00001000efff1342253100000000888888889bcaadb9ddff000404000000");
    EXPECT_EQ(losses.size(), 2);
}

TEST(Formats, BulletformatReportsALostEnPassantSquare) {
    const ScratchFolder folder;
    const auto losses = [&](std::string_view fen) {
        return write_entries(folder.path("a.bf"), {{.position = chess::parse_fen(fen)}}).size();
    };
    EXPECT_EQ(losses("4k3/8/8/3pP3/8/8/8/4K3 w - - 0 1"), 0);
    EXPECT_EQ(losses("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1"), 1);
}

TEST(Formats, ClocksThatCannotBeKeptAreReported) {
    const ScratchFolder folder;
    std::vector<Entry> entries = random_games(1, 3);
    entries[5].position.set_halfmove_clock(200);
    EXPECT_EQ(write_entries(folder.path("a.bin"), entries).size(), 1);
    EXPECT_EQ(write_entries(folder.path("a.binpack"), entries).size(), 1);
    EXPECT_EQ(write_entries(folder.path("a.plain"), entries).size(), 0);
}

TEST(Formats, DamageIsAnErrorOrStillGivesSoundBoards) {
    const ScratchFolder folder;
    Random random(5);
    for (const char* name : {"a.binpack", "a.bin", "a.bf", "a.plain", "a.vf", "a.marlin", "a.txt"}) {
        write_entries(folder.path(name), wild_games(3));
        const std::string clean = file_contents(folder.path(name));
        int refused = 0;
        for (int trial = 0; trial < 200; ++trial) {
            std::string damaged = clean;
            damaged[random.below(damaged.size())] = static_cast<char>(random.next());
            const std::string path = folder.write(name, damaged);
            try {
                for (const Sample& sample : samples_by_blocks(path)) {
                    ASSERT_LE(sample.board.size(), 32);
                    ASSERT_EQ(sample.board.piece_on(sample.kings[0]), chess::Piece::white_king);
                    ASSERT_EQ(sample.board.piece_on(sample.kings[1]), chess::Piece::black_king);
                }
                for (const Entry& entry : read_entries(path)) {
                    ASSERT_FALSE(entry.position.defect());
                }
            } catch (const Error& error) {
                EXPECT_TRUE(std::string_view(error.what()).starts_with(path)) << error.what();
                ++refused;
            }
        }
        EXPECT_GT(refused, 50) << name;
    }
}

TEST(Formats, ASampleIsInCheckWhenItsPositionIs) {
    int checks = 0;
    for (const Entry& entry : wild_games(300)) {
        ASSERT_EQ(make_sample(entry).in_check(), entry.position.in_check()) << to_fen(entry.position);
        checks += entry.position.in_check() ? 1 : 0;
    }
    EXPECT_GT(checks, 100);
}

// The figures are those of expected.json and of the bullet data's README.
TEST(Formats, RealDataHasItsKnownCounts) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    const std::vector<Sample> samples = samples_by_blocks(outside_data("nnue/small.binpack"));
    EXPECT_TRUE(samples == samples_by_entries(outside_data("nnue/small.binpack")));
    EXPECT_TRUE(samples_by_blocks(outside_data("nnue/edge.binpack")) ==
                samples_by_entries(outside_data("nnue/edge.plain")));
    const auto sum = [](const std::vector<Sample>& all, const auto& value) {
        int64_t total = 0;
        for (const Sample& sample : all) {
            total += static_cast<int64_t>(value(sample));
        }
        return total;
    };
    EXPECT_EQ(samples.size(), 434921);
    EXPECT_EQ(sum(samples, [](Sample sample) { return sample.in_check(); }), 28578);
    EXPECT_EQ(sum(samples, [](Sample sample) { return (sample.flags & Sample::kLandsOnEnemy) != 0; }), 76706);
    EXPECT_EQ(sum(samples,
                  [](Sample sample) {
                      return (sample.flags & (Sample::kPromotionOrEnPassant | Sample::kCastling)) != 0;
                  }),
              238 + 6230 + 1030);
    const PositionFilter none({});
    EXPECT_EQ(sum(samples, [&](Sample sample) { return none.apply({&sample, 1}, 0, 0).empty(); }), 10200);
    const PositionFilter smart({.skips_checks = true, .skips_captures = true});
    const auto is_dropped_by_smart_alone = [&](Sample sample) {
        sample.score = 0;
        return smart.apply({&sample, 1}, 0, 0).empty();
    };
    EXPECT_EQ(sum(samples, is_dropped_by_smart_alone), 100627);

    const std::vector<Sample> bullet = samples_by_blocks(outside_data("bullet/batch.bf"));
    EXPECT_EQ(bullet.size(), 16273);
    EXPECT_EQ(sum(bullet, [](Sample sample) { return sample.score; }), 177505);
    EXPECT_EQ(sum(bullet, [](Sample sample) { return sample.result; }), 5080 - 5188);
    EXPECT_EQ(sum(bullet, [](Sample sample) { return sample.board.size(); }), 263852);
    EXPECT_EQ(to_fen(read_entries(outside_data("bullet/batch.bf")).back().position),
              "8/6pk/6b1/B4p1p/7P/4p1q1/P7/6K1 w - - 0 1");
}

}  // namespace
}  // namespace plyline::data
