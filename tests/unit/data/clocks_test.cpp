// The halfmove clock on its way from a file to a sample.
#include <algorithm>

#include "data/mixture.h"
#include "random_games.h"
#include "support/test_files.h"

namespace plyline::data {
namespace {

std::vector<unsigned> streamed_clocks(const std::string& path, const std::vector<Entry>& entries) {
    write_entries(path, entries);
    std::vector<unsigned> clocks;
    for (const Sample& sample : samples_by_blocks(path)) {
        clocks.push_back(sample.clock());
    }
    return clocks;
}

TEST(Clocks, EveryFormatThatStoresThemGivesThemToItsSamples) {
    const ScratchFolder folder;
    const std::vector<Entry> entries =
        wild_games(200, 3, "r3k2r/2pp1p2/1P6/4P3/3p4/6p1/2P1PP2/R3K2R w KQkq - 95 60");
    std::vector<unsigned> expected;
    expected.reserve(entries.size());
    for (const Entry& entry : entries) {
        expected.push_back(entry.position.halfmove_clock());
    }
    ASSERT_GT(std::ranges::max(expected), 100);
    for (const char* name : {"a.binpack", "a.bin", "a.plain", "a.marlin", "a.vf", "a.txt"}) {
        EXPECT_TRUE(streamed_clocks(folder.path(name), entries) == expected) << name;
    }
    EXPECT_EQ(std::ranges::max(streamed_clocks(folder.path("a.bf"), entries)), 0);
}

TEST(Clocks, AVeryLongOneSaturates) {
    const ScratchFolder folder;
    std::vector<Entry> entries = wild_games(1, 3, "4k3/8/8/8/8/8/8/4K3 w - - 253 200");
    entries.resize(5);
    for (const char* name : {"a.binpack", "a.plain"}) {
        EXPECT_EQ(streamed_clocks(folder.path(name), entries),
                  (std::vector<unsigned>{253, 254, 255, 255, 255}));
    }
}

TEST(Clocks, TheyAreNoPartOfTheFingerprintOfACopy) {
    const ScratchFolder folder;
    Log log;
    const auto fingerprint = [&](std::string_view start) {
        write_entries(folder.path("a.plain"), wild_games(7, 3, start));
        return BlockFile(folder.path("a.plain"), nullptr, log).fingerprint();
    };
    EXPECT_EQ(fingerprint("4k3/8/8/8/8/8/8/4K2R w - - 0 60"), fingerprint("4k3/8/8/8/8/8/8/4K2R w - - 9 60"));
    EXPECT_NE(fingerprint("4k3/8/8/8/8/8/8/4K2R w - - 0 60"), fingerprint("4k3/8/8/8/8/8/8/4K2R w - - 0 61"));
}

TEST(Clocks, AFormatWithoutThemIsRefusedWhereTheyAreNeeded) {
    const ScratchFolder folder;
    Log log;
    MixtureSettings settings = {.paths = {own_data("games.binpack")}, .needs_clocks = true};
    EXPECT_EQ(Mixture(settings, log).samples_in_pass(), 20032);
    settings.paths.push_back(folder.path("a.bf"));
    write_entries(settings.paths.back(), wild_games(3));
    EXPECT_TRUE(fails_with([&] { const Mixture mixture(settings, log); },
                           "a.bf: bulletformat has no halfmove clock"));
}

}  // namespace
}  // namespace plyline::data
