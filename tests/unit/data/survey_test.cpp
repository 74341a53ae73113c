// The fitted scale, the count of duplicates and the checks on labels.
#include <cmath>
#include <functional>

#include "core/random.h"
#include "data/survey/duplicate_counter.h"
#include "data/survey/label_check.h"
#include "data/survey/score_table.h"
#include "random_games.h"
#include "support/test_files.h"

namespace plyline::data {
namespace {

TEST(ScoreTable, FindsTheScaleThatMadeTheResults) {
    for (const double scale : {90.0, 400.0, -400.0}) {
        ScoreTable table;
        Random random(1);
        for (int trial = 0; trial < 200'000; ++trial) {
            const int score = static_cast<int>(random.below(2001)) - 1000;
            const double expected = 1 / (1 + std::exp(-score / scale));
            // Two half points, each won with that chance.
            table.add(static_cast<int16_t>(score),
                      (random.uniform() < expected ? 1 : 0) - (random.uniform() < expected ? 0 : 1));
        }
        EXPECT_NEAR(table.fitted_scale().value_or(0), std::max(scale, 0.0), std::abs(scale) * 0.02);
    }
    EXPECT_FALSE(ScoreTable().fitted_scale());
}

TEST(DuplicateCounter, IsExactWhileItCanBeAndCloseBeyond) {
    const auto count = [](uint64_t different, uint64_t repeats) {
        DuplicateCounter counter(1 << 14);
        for (uint64_t number = 0; number < different + repeats; ++number) {
            // Half of the repeats are of one key.
            const bool is_common = number >= different && number % 2 == 0;
            counter.add(random_key(is_common ? 0 : number % different));
        }
        const uint64_t duplicates = counter.duplicates();
        return std::pair(static_cast<double>(duplicates), counter.is_exact());
    };
    EXPECT_EQ(count(12'000, 50'000), std::pair(50'000.0, true));
    EXPECT_EQ(count(200'000, 0), std::pair(0.0, false));
    EXPECT_NEAR(count(200'000, 100'000).first, 100'000, 8000);
}

TEST(LabelCheck, NamesWhatIsInvertedAndForWhichColour) {
    const std::vector<Entry> games = read_entries(own_data("games.binpack"));
    const auto warnings_after = [&](const std::function<void(Entry&, int)>& spoil, uint64_t count = 243) {
        LabelCheck check;
        for (Entry entry : games) {
            spoil(entry, entry.position.side_to_move() == chess::Color::white ? 1 : -1);
            check.add(entry);
        }
        std::string heads;
        for (const std::string& warning : check.warnings(count)) {
            heads += warning.substr(0, warning.find(':')) + ";";
        }
        return heads;
    };
    const auto invert = [](Entry& entry, int /*sign*/) { entry.score = static_cast<int16_t>(-entry.score); };
    EXPECT_EQ(warnings_after([](Entry& /*entry*/, int /*sign*/) {}), "");
    EXPECT_EQ(warnings_after(invert), "the scores look inverted;the scores disagree with the results;");
    EXPECT_EQ(warnings_after(invert, 2), "");
    EXPECT_EQ(warnings_after([](Entry& entry, int sign) {
                  entry.score = static_cast<int16_t>(entry.score * sign);
                  entry.result = static_cast<int8_t>(entry.result * sign);
              }),
              "the scores look inverted with Black to move;the results look inverted with Black to move;");
    Random random(1);
    EXPECT_EQ(warnings_after([&](Entry& entry, int /*sign*/) {
                  entry.result = static_cast<int8_t>(random.below(3) - 1);
              }),
              "the scores disagree with the results;");
    EXPECT_EQ(warnings_after([](Entry& entry, int /*sign*/) { entry = {.position = entry.position}; }),
              "every score is 0 or missing;every result is a draw;");
}

}  // namespace
}  // namespace plyline::data
