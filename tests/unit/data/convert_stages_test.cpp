// The stages of a conversion, with so little memory that they go through temporary files.
#include <algorithm>
#include <map>
#include <set>

#include "chess/fen.h"
#include "core/bytes.h"
#include "core/random.h"
#include "data/convert/external_sort.h"
#include "data/convert/reordering_stages.h"
#include "data/convert/selecting_stages.h"
#include "random_games.h"
#include "support/test_files.h"

namespace plyline::data {
namespace {

constexpr size_t kScantMemory = size_t{16} << 10;
constexpr size_t kAmpleMemory = size_t{4} << 20;

class ListedGames final : public GameSource {
public:
    explicit ListedGames(std::vector<SourcedGame> games) : games_(std::move(games)) {}

    bool next(SourcedGame& game) override {
        if (taken_ == games_.size()) {
            return false;
        }
        game = games_[taken_++];
        return true;
    }

private:
    std::vector<SourcedGame> games_;
    size_t taken_ = 0;
};

// Each game's first score is its number. Some have gaps, and every third is held out.
std::vector<SourcedGame> numbered_games(int count) {
    std::vector<SourcedGame> games;
    for (int number = 0; number < count; ++number) {
        std::vector<Entry> entries = wild_games(1, number);
        if (number % 2 == 0) {
            std::erase_if(entries, [](const Entry& entry) { return entry.ply % 5 == 3; });
        }
        entries.front().score = static_cast<int16_t>(number);
        games.push_back({.entries = entries, .is_held_out = number % 3 == 0});
    }
    return games;
}

// Checks that each game is unharmed.
std::vector<int> order_of(GameSource& source, const std::vector<SourcedGame>& games) {
    std::vector<int> order;
    for (SourcedGame game; source.next(game);) {
        order.push_back(game.entries.front().score);
        EXPECT_TRUE(game.entries == games.at(order.back()).entries);
        EXPECT_EQ(game.is_held_out, games.at(order.back()).is_held_out);
    }
    return order;
}

TEST(ExternalSort, IsAStableSortWithAnyMemory) {
    for (const size_t memory : {size_t{1024}, kScantMemory, 8 * kScantMemory, kAmpleMemory}) {
        ExternalSort sort(memory);
        std::multimap<uint64_t, std::string> expected;
        Random random(memory);
        for (int number = 0; number < 5000; ++number) {
            const std::string text =
                number % 9 == 0 ? "" : std::to_string(number) + std::string(random.below(700), 'x');
            sort.add(expected.emplace(random.below(500), text)->first, std::as_bytes(std::span(text)));
        }
        for (const auto& [key, text] : expected) {
            const std::optional<KeyedRecord> record = sort.next();
            ASSERT_TRUE(record && record->key == key && as_text(record->bytes) == text) << memory;
        }
        EXPECT_FALSE(sort.next());
        EXPECT_FALSE(sort.next());
    }
}

TEST(ConvertStages, AShuffleHasEachGameOnceAndFollowsItsSeedAlone) {
    const std::vector<SourcedGame> games = numbered_games(600);
    const auto shuffled = [&](uint64_t seed, size_t memory) {
        ListedGames source(games);
        return order_of(*shuffle_games(source, seed, memory), games);
    };
    const std::vector<int> order = shuffled(1, kScantMemory);
    EXPECT_EQ(order.size(), 600);
    EXPECT_EQ(std::set(order.begin(), order.end()).size(), 600);
    EXPECT_EQ(order, shuffled(1, kAmpleMemory));
    EXPECT_NE(order, shuffled(2, kScantMemory));
    // By chance half of the first half stays there, with a deviation of 6.
    EXPECT_NEAR(static_cast<double>(std::count_if(order.begin(), order.begin() + 300,
                                                  [](int number) { return number < 300; })),
                150, 25);
}

TEST(ConvertStages, InterleavingKeepsEachInputsOrderAndSpreadsItEvenly) {
    std::vector<SourcedGame> games = numbered_games(800);
    for (size_t number = 600; number < games.size(); ++number) {
        games[number].input = 1;
    }
    ListedGames source(games);
    std::vector<int> order = order_of(*interleave_inputs(source, 1, kScantMemory), games);
    ASSERT_EQ(order.size(), 800);
    const auto is_of_first = [](int number) { return number < 600; };
    for (auto quarter = order.begin(); quarter != order.end(); quarter += 200) {
        EXPECT_NEAR(static_cast<double>(std::count_if(quarter, quarter + 200, is_of_first)), 150, 20);
    }
    std::ranges::stable_partition(order, is_of_first);
    EXPECT_TRUE(std::ranges::is_sorted(order));
}

TEST(ConvertStages, OnlyTheFirstScoredCopyOfAPositionStays) {
    std::vector<SourcedGame> games = numbered_games(600);
    games[0].entries[0].score = kNoScore;
    std::vector<Entry> expected;
    std::set<std::string> seen;
    uint64_t all = 0;
    for (const SourcedGame& game : games) {
        for (const Entry& entry : game.entries) {
            std::string fen = to_fen(entry.position);
            fen.resize(fen.rfind(' ', fen.rfind(' ') - 1));
            if (entry.score != kNoScore && seen.insert(fen).second) {
                expected.push_back(entry);
            }
            ++all;
        }
    }
    ListedGames source(games);
    uint64_t removed = 0;
    const auto unique = remove_duplicates(source, Detail::moves, kScantMemory, removed);
    std::vector<Entry> kept;
    for (SourcedGame game; unique->next(game);) {
        kept.insert(kept.end(), game.entries.begin(), game.entries.end());
    }
    EXPECT_TRUE(kept == expected);
    EXPECT_EQ(removed, all - expected.size());
    EXPECT_GT(removed, 1000);
}

TEST(ConvertStages, ForBoardsAloneAPositionEqualsItsTwinOfTheOtherColour) {
    for (const auto& [detail, copies] : {std::pair{Detail::boards, 2}, {Detail::plies, 0}}) {
        ListedGames source({{.entries = {{.position = chess::parse_fen("4k3/8/8/8/8/8/8/4K2R w K -")},
                                         {.position = chess::parse_fen("4k2r/8/8/8/8/8/8/4K3 b k -")},
                                         {.position = chess::parse_fen("4k3/8/8/8/8/8/8/4K2R w - -")},
                                         {.position = chess::parse_fen("4k3/8/8/8/8/8/8/4K2R b K -")}}}});
        uint64_t removed = 0;
        SourcedGame game;
        ASSERT_TRUE(remove_duplicates(source, detail, kScantMemory, removed)->next(game));
        EXPECT_EQ(removed, copies);
    }
}

TEST(ConvertStages, ASampleTakesItsShareOfWholeGames) {
    const std::vector<SourcedGame> games = numbered_games(600);
    ListedGames source(games);
    const std::vector<int> order = order_of(*sample_games(source, 0.25, 1), games);
    EXPECT_NEAR(static_cast<double>(order.size()), 150, 35);
    EXPECT_TRUE(std::ranges::is_sorted(order));
}

}  // namespace
}  // namespace plyline::data
