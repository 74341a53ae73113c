#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <set>

#include "leela/data/encoder.h"
#include "leela_data/chunks.h"
#include "support/captured_log.h"
#include "support/held_batches.h"
#include "support/packed_files.h"

namespace plyline::leela {
namespace {

std::set<int> games_among(const std::vector<int>& numbers) {
    std::set<int> games;
    for (const int number : numbers) {
        games.insert(number / 1000);
    }
    return games;
}

size_t different(const std::vector<int>& numbers) {
    return std::set(numbers.begin(), numbers.end()).size();
}

void set_age(const std::string& path, time_t seconds) {
    const timespec then = {std::time(nullptr) - seconds, 0};
    const std::array times = {then, then};
    ASSERT_EQ(utimensat(AT_FDCWD, path.c_str(), times.data(), 0), 0);
}

// 60 games of 80 records, which fill more than one block, packaged in each way.
class PackagedGames : public testing::TestWithParam<std::string> {
protected:
    static std::string data() {
        static const ScratchFolder games;
        static const ScratchFolder packed;
        if (std::filesystem::is_empty(games.path())) {
            write_games(games, 0, 60, 80);
            for (int game = 0; game < 60; ++game) {
                set_age(games.path(fmt::format("training.{}.gz", game)), 9000 - 100 * game);
            }
            convert_games({games.path()}, packed.path("games.tar"));
            convert_games({games.path()}, packed.path("games.chunkpack"));
        }
        return GetParam() == "directory" ? games.path() : packed.path("games." + GetParam());
    }
};
INSTANTIATE_TEST_SUITE_P(Each, PackagedGames, testing::Values("directory", "tar", "chunkpack"));

TEST_P(PackagedGames, EachPassHasEveryRecordOnceInANewOrder) {
    TestStream stream({data()}, {{"shuffle-buffer-size", "500"}});
    const std::vector<int> first = stream.take(4800);
    const std::vector<int> second = stream.take(4800);
    EXPECT_EQ(different(first), 4800);
    EXPECT_EQ(different(second), 4800);
    EXPECT_NE(first, second);
    EXPECT_GT(games_among({first.begin(), first.begin() + 20}).size(), 3);
}

// Of a few pieces the shards share out the records, and with some more the pieces.
TEST_P(PackagedGames, ShardsHaveEveryRecordOnceBetweenThemAndBothColours) {
    const ScratchFolder more;
    write_games(more, 60, 125, 2);
    for (const bool has_more : {false, true}) {
        const std::vector<std::string> files =
            has_more ? std::vector{data(), more.path()} : std::vector{data()};
        std::vector<int> all;
        for (const char* shard : {"0", "1"}) {
            const std::vector<int> numbers =
                TestStream(files, {{"shard", shard}, {"shards", "2"}, {"skip-factor", "2"}}).take(5000);
            const std::set<int> own(numbers.begin(), numbers.end());
            EXPECT_GT(std::ranges::count(own, 0, [](int number) { return number % 2; }), own.size() / 3);
            all.insert(all.end(), own.begin(), own.end());
        }
        EXPECT_EQ(all.size(), has_more ? 4930 : 4800);
        EXPECT_EQ(different(all), all.size());
    }
}

TEST_P(PackagedGames, SkippingFavoursNoColourAndGivesEveryRecordInTurn) {
    TestStream halves({data()}, {{"skip-factor", "2"}});
    std::map<int, std::array<int, 2>> colours_by_game;
    int black = 0;
    for (const int number : halves.take(2400)) {
        ++colours_by_game[number / 1000][number % 2];
        black += number % 2;
    }
    EXPECT_NEAR(black, 1200, 100);
    for (const auto& [game, colours] : colours_by_game) {
        EXPECT_GT(std::min(colours[0], colours[1]), 5) << "game " << game;
    }
    EXPECT_EQ(different(TestStream({data()}, {{"skip-factor", "7"}}).take(4800)), 4800);
}

TEST_P(PackagedGames, AsFilesAreAddedNewStreamsDrawOtherRecordsFromTheOldOnes) {
    const ScratchFolder added;
    std::set<int> seen;
    for (int night = 0; night < 12; ++night) {
        write_games(added, 60 + night, 61 + night, 1);
        const std::vector<int> numbers =
            TestStream({data(), added.path()}, {{"skip-factor", "32"}}).take(150);
        seen.insert(numbers.begin(), numbers.end());
    }
    // Independent draws of 1 in 32 would reach 4800 * (1 - (31/32)^12), which is 1520.
    EXPECT_GT(seen.size(), 750);
}

TEST_P(PackagedGames, TheBytesAreTheSameAtAnyThreadCountAndAfterASeek) {
    FlagValues flags = {{"skip-factor", "8"}, {"shuffle-buffer-size", "55"}};
    TestStream unbroken({data()}, flags);
    flags["threads"] = "3";
    TestStream threaded({data()}, flags);
    TestStream seeking({data()}, flags);
    for (int batch = 0; batch < 130; ++batch) {
        const stream::Cursor before = unbroken.cursor();
        const std::vector<std::byte> expected = unbroken.next_payload();
        ASSERT_TRUE(threaded.next_payload() == expected) << "batch " << batch;
        if (batch % 7 == 4) {
            seeking.generator().seek(before);
            ASSERT_TRUE(seeking.next_payload() == expected) << "batch " << batch;
            ASSERT_EQ(seeking.cursor(), unbroken.cursor());
        }
    }
}

TEST_P(PackagedGames, AHeldOutGameKeepsItsSideHoweverItIsStored) {
    const std::set<int> trained =
        games_among(TestStream({data()}, {{"validation-share", "0.25"}}).take(4800));
    const FlagValues held_out = {{"validation-share", "0.25"}, {"held-out", "true"}, {"seed", "9"}};
    const std::set<int> held = games_among(TestStream({data()}, held_out).take(2400));
    EXPECT_NEAR(static_cast<double>(held.size()), 15, 9);
    for (int game = 0; game < 60; ++game) {
        EXPECT_NE(trained.contains(game), held.contains(game)) << "game " << game;
    }

    const ScratchFolder changed;
    for (int game = 30; game < 60; ++game) {
        std::string rescored = numbered_game(game, 80);
        set_float(rescored, 3, 8308, -1);
        changed.write(fmt::format("other-{}.gz", 100 - game), gzipped(rescored));
    }
    EXPECT_EQ(games_among(TestStream({changed.path()}, held_out).take(2400)),
              std::set(held.lower_bound(30), held.end()));
}

TEST_P(PackagedGames, TheNewestGamesAreChosenByTheirChunksTimes) {
    const ScratchFolder fresh;
    write_games(fresh, 70, 72, 80);
    const std::set<int> games =
        games_among(TestStream({fresh.path(), data()}, {{"newest-games", "5"}}).take(800));
    EXPECT_EQ(games, (std::set{57, 58, 59, 70, 71}));
}

TEST_P(PackagedGames, AValidationFileGivesDifferentRecordsUpToAllOfThem) {
    const stream::ValidationSet set = held_batches(
        encoder().read_validation_set({.net = "leela", .files = {data()}, .batch_size = 4096}, 1000000, {}));
    std::vector<int> numbers;
    for (const stream::ValidationSet::Part& part : set.batches) {
        for (const float number : BatchView(part.payload, part.samples).plies_left) {
            numbers.push_back(static_cast<int>(number));
        }
    }
    EXPECT_EQ(numbers.size(), 4800);
    EXPECT_EQ(different(numbers), 4800);
}

TEST(ChunkStream, TheFingerprintFollowsFilesAndOptionsButNotTheirPlace) {
    const ScratchFolder one;
    const ScratchFolder copy;
    const auto fingerprint = [](const std::string& path, const FlagValues& flags) {
        return TestStream({path}, flags).generator().header().fingerprint;
    };
    const uint64_t plain = fingerprint(write_games(one, 0, 3, 5), {});
    EXPECT_EQ(fingerprint(write_games(copy, 0, 3, 5), {{"threads", "2"}}), plain);
    EXPECT_NE(fingerprint(write_games(copy, 3, 4, 5), {}), plain);
    for (const auto& flag : FlagValues{{"seed", "2"},
                                       {"skip-factor", "2"},
                                       {"shuffle-buffer-size", "2"},
                                       {"newest-games", "2"},
                                       {"validation-share", "0.1"},
                                       {"diff-focus-min", "0.5"}}) {
        EXPECT_NE(fingerprint(one.path(), {flag}), plain) << flag.first;
    }
}

TEST(ChunkStream, DiffFocusKeepsSurprisesAndDeletedRecordsNeverCome) {
    std::string chunk = numbered_game(0, 4);
    set_float(chunk, 0, 8348, 0.95F);  // t = 0.1.
    set_float(chunk, 1, 8348, 0.8F);
    set_float(chunk, 1, 8284, 0.5F);  // t = 0.4.
    chunk[3 * 8356 + 8278] = 64;
    const ScratchFolder folder;
    const std::vector<int> numbers =
        TestStream({folder.write("game", chunk)}, {{"diff-focus-min", "0.1"}, {"diff-focus-slope", "1"}})
            .take(1700);
    const auto count = [&](int number) { return static_cast<double>(std::ranges::count(numbers, number)); };
    EXPECT_NEAR(count(0), 200, 45);
    EXPECT_NEAR(count(1), 500, 55);
    EXPECT_NEAR(count(2), 1000, 55);
    EXPECT_EQ(count(3), 0);
}

TEST(ChunkStream, FreshFilesWaitAndVanishedOnesAreCounted) {
    const ScratchFolder folder;
    write_games(folder, 0, 5, 10);
    folder.write("training.5.gz", gzipped(numbered_game(5, 10)).substr(0, 100));
    for (int game = 0; game < 4; ++game) {
        set_age(folder.path(fmt::format("training.{}.gz", game)), 7200);
    }
    CapturedLog log;
    {
        TestStream stream({folder.path()}, {{"min-age", "1h"}}, &log.log());
        std::filesystem::remove(folder.path("training.1.gz"));
        std::filesystem::remove(folder.path("training.2.gz"));
        EXPECT_EQ(games_among(stream.take(100)), (std::set{0, 3}));
    }
    EXPECT_TRUE(log.says("left 2 files newer than --min-age"));
    EXPECT_TRUE(log.says("2 files vanished"));
}

TEST(ChunkStream, AFinishedFileIsUsedAtOnceAndAnUnfinishedOneWaitsAMinute) {
    const ScratchFolder folder;
    write_games(folder, 0, 1, 10);
    folder.write("padded.gz", gzipped(numbered_game(1, 10)) + std::string(700, '\0'));
    folder.write("other.xz", compressed(numbered_game(2, 10), "xz"));
    folder.write("empty.chunkpack", "");
    const std::string cut = folder.write("cut.gz", gzipped(numbered_game(3, 10)).substr(0, 100));
    const FlagValues flags = {{"skip-unfinished", "true"}};
    CapturedLog log;
    EXPECT_EQ(games_among(TestStream({folder.path()}, flags, &log.log()).take(90)), (std::set{0, 1, 2}));
    EXPECT_TRUE(log.says("left 2 unfinished files"));
    set_age(cut, 7200);
    TestStream({folder.path()}, flags, &log.log()).take(90);
    EXPECT_TRUE(log.says("cut.gz: truncated"));
}

TEST(ChunkStream, TheChunkThatAKilledGeneratorLeavesIsSkippedWithAWarning) {
    for (const size_t size : {0, 2, 200}) {
        const ScratchFolder folder;
        write_games(folder, 0, 2, 10);
        folder.write("cut.gz", gzipped(numbered_game(3, 10)).substr(0, size));
        CapturedLog log;
        EXPECT_EQ(games_among(TestStream({folder.path()}, {}, &log.log()).take(60)), (std::set{0, 1}));
        EXPECT_TRUE(log.says("1 file cut short: " + folder.path("cut.gz")));
    }
}

TEST(ChunkStream, OtherFilesArePassedOver) {
    const ScratchFolder folder;
    write_games(folder, 0, 1, 10);
    folder.write("LICENSE", "text");
    folder.write("._training.0.gz", "not gzip");
    folder.write("games.pgn.gz", gzipped("[Event \"?\"]\n"));
    folder.write("empty.tar", "");
    std::filesystem::create_directory_symlink(folder.path(), folder.path("loop"));
    CapturedLog log;
    EXPECT_EQ(different(TestStream({folder.path()}, {}, &log.log()).take(10)), 10);
    EXPECT_TRUE(log.says("ignored 3 other files"));
    EXPECT_TRUE(fails_with([&] { TestStream({folder.path("games.pgn.gz")}).take(10); }, "not a chunk"));
}

TEST(ChunkStream, DamageNamesFileAndCauseOrIsSkippedAndCounted) {
    const std::string sound = numbered_game(9, 10);
    std::string version_9 = sound;
    version_9[0] = 9;
    std::string flipped = gzipped(sound);
    flipped[flipped.size() - 6] ^= 1;
    std::string wild_result = sound;
    set_float(wild_result, 2, 8308, 7);
    const std::map<std::string, std::string> cases = {
        {"damaged gzip data", flipped},
        {"record 1: version 9 is not one of 3 to 7", gzipped(version_9)},
        {"record 2: truncated: it has 644 of the 8356 bytes", gzipped(sound.substr(0, 9000))},
        {"record 3: its result is out of range", gzipped(wild_result)},
        {"record 1: input format 77 is not", gzipped(numbered_game(9, 2, 77))},
        {"record 11: mixed input formats: 3 after 1", gzipped(sound) + gzipped(numbered_game(9, 2, 3))},
        {"mixed input formats: it has format 3, and ", gzipped(numbered_game(9, 2, 3))}};
    for (const auto& [cause, bytes] : cases) {
        const ScratchFolder folder;
        write_games(folder, 0, 2, 10);
        folder.write("bad.gz", bytes);
        EXPECT_TRUE(fails_with([&] { TestStream({folder.path()}).take(10); }, "bad.gz: " + cause));
        CapturedLog log;
        EXPECT_EQ(games_among(TestStream({folder.path()}, {{"skip-damaged", "true"}}, &log.log()).take(60)),
                  (std::set{0, 1}));
        EXPECT_TRUE(log.says("skipped 1 damaged file"));
    }
}

TEST(ChunkStream, DataThatCanGiveNothingIsAnErrorRatherThanAWait) {
    const ScratchFolder folder;
    const auto fails = [&](const FlagValues& flags, std::string_view part) {
        return fails_with([&] { TestStream({folder.path()}, flags).take(10); }, part);
    };
    EXPECT_TRUE(fails({}, folder.path() + ": empty: there are no Leela chunks"));
    std::string deleted = numbered_game(0, 1);
    deleted[8278] = 64;
    folder.write("deleted.gz", gzipped(deleted));
    EXPECT_TRUE(fails({{"skip-factor", "32"}}, "there are no records to train on"));
    write_games(folder, 0, 1, 1);
    EXPECT_EQ(TestStream({folder.path()}, {{"skip-factor", "32"}}).take(10), std::vector(10, 0));
    EXPECT_TRUE(fails({{"validation-share", "1"}}, "every game is held out"));
    EXPECT_TRUE(fails({{"validation-share", "1e-9"}, {"held-out", "true"}}, "no game is held out"));
    EXPECT_TRUE(fails({{"net", "leela:input-format=5"}}, "the net has format 5"));
}

}  // namespace
}  // namespace plyline::leela
