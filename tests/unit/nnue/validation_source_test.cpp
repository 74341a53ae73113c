#include "nnue/validation_source.h"

#include <csignal>
#include <set>

#include "chess/fen.h"
#include "core/checksum.h"
#include "core/error.h"
#include "core/signals.h"
#include "nnue/description/shape.h"
#include "nnue/sparse_batch.h"
#include "support/held_batches.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

// With at most 100 drawn at once, the data is decoded for each reading.
stream::ValidationSource sf18_source(const std::vector<std::string>& paths, const data::FilterRecipe& filters,
                                     size_t samples, size_t threads = 1, size_t most_drawn = 100) {
    return open_validation_source({.paths = paths, .filters = filters}, *parse_shape("sf18").features,
                                  {.batch_size = 500, .threads = threads}, samples, most_drawn);
}

// A checksum of each sample's pieces, in order.
std::vector<uint64_t> positions_in(const stream::ValidationSource& source) {
    constexpr size_t kRows = kPerspectives * kMostPieces;
    const FeatureSet features = *parse_shape("sf18").features;
    std::vector<uint64_t> positions;
    for (const stream::ValidationSet::Part& part : held_batches(source).batches) {
        const SparseBatch batch(part.payload, part.samples, features);
        for (size_t sample = 0; sample < part.samples; ++sample) {
            positions.push_back(checksum(std::as_bytes(batch.features.subspan(sample * kRows, kRows))));
        }
    }
    return positions;
}

TEST(ValidationSource, DecodingAgainGivesThePositionsThatADrawWould) {
    const std::vector<std::string> paths = {own_data("games.binpack")};
    const data::FilterRecipe filters = data::stockfish_2026_filters();
    const std::vector<uint64_t> scanned = positions_in(sf18_source(paths, filters, 250'000'000));
    const std::vector<uint64_t> drawn = positions_in(sf18_source(paths, filters, 250'000'000, 1, 100'000));
    EXPECT_GT(drawn.size(), 500);
    EXPECT_TRUE(scanned != drawn);
    EXPECT_TRUE(std::set(scanned.begin(), scanned.end()) == std::set(drawn.begin(), drawn.end()));
}

TEST(ValidationSource, EachReadingHasTheSameSamplesWhateverTheThreads) {
    const std::vector<std::string> paths(3, own_data("games.binpack"));
    const stream::ValidationSource source = sf18_source(paths, {}, 41'234);
    const std::vector<uint64_t> positions = positions_in(source);
    EXPECT_EQ(positions.size(), 41'234);
    EXPECT_TRUE(positions_in(source) == positions);
    EXPECT_TRUE(positions_in(sf18_source(paths, {}, 41'234, 2)) == positions);
}

TEST(ValidationSource, ACrowdedPositionIsLeftOutOfAReading) {
    std::string lines = "kb6/1pppqq2/1pppqq2/1ppqq3/1PPQQ3/1PPPQQ2/1PPPQQ2/7K w - - 0 1 | 999 | 1.0\n";
    for (int copy = 0; copy < 300; ++copy) {
        lines += fmt::format("{} | 5 | 0.5\n", chess::kStartFen);
    }
    const ScratchFolder folder;
    const FeatureSet features = *parse_shape("sf-dev-2026-08").features;
    const stream::ValidationSet set = held_batches(open_validation_source(
        {.paths = {folder.write("a.txt", lines)}}, features, {.batch_size = 500}, 1000, 100));
    ASSERT_EQ(set.batches.size(), 1);
    ASSERT_EQ(set.batches.front().samples, 300);
    EXPECT_EQ(std::ranges::count(SparseBatch(set.batches.front().payload, 300, features).scores, 5), 300);
}

// Exits with the number of batches that came.
[[noreturn]] void read_with_a_signal_in_the_third_batch() {
    watch_stop_signals();
    int batches = 0;
    try {
        sf18_source({own_data("games.binpack")}, {}, 20'000).read([&](const stream::Batch& /*batch*/) {
            return ++batches != 3 || std::raise(SIGTERM) == 0;
        });
    } catch (const Interrupted&) {
        std::_Exit(batches);
    }
    std::_Exit(0);
}

TEST(ValidationSourceDeathTest, ASignalEndsAReadingBeforeTheNextBatch) {
    EXPECT_EXIT(read_with_a_signal_in_the_third_batch(), testing::ExitedWithCode(3), "");
}

}  // namespace
}  // namespace plyline::nnue
