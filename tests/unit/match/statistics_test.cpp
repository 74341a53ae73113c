#include <cmath>

#include "core/line_reader.h"
#include "core/numbers.h"
#include "core/random.h"
#include "core/text.h"
#include "match/sprt.h"
#include "support/test_files.h"

namespace plyline::match {
namespace {

void expect_figure(std::optional<double> actual, std::string_view expected, double scale = 1) {
    ASSERT_EQ(actual.has_value(), expected != "NA");
    if (actual) {
        EXPECT_NEAR(*actual * scale, parse_real(expected).value(), 1e-4);
    }
}

TEST(Statistics, MatchEveryRowOfTheOutsideTable) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    LineReader table(outside_data("rating/sprt.tsv"));
    table.next();
    while (const auto line = table.next()) {
        SCOPED_TRACE(*line);
        const std::vector<std::string_view> fields = split(*line, '\t');
        std::vector<uint64_t> counts;
        for (const std::string_view count : split(fields[0], ',')) {
            counts.push_back(parse_count(count).value());
        }
        const EloEstimate estimate = estimate_elo(counts);
        expect_figure(estimate.score, fields[4]);
        expect_figure(estimate.elo, fields[5]);
        expect_figure(estimate.elo_error, fields[6]);
        expect_figure(estimate.normalised_elo, fields[7]);
        expect_figure(estimate.normalised_elo_error, fields[8]);
        expect_figure(estimate.superiority, fields[9], 100);
        const Sprt sprt{.elo0 = parse_real(fields[2]).value(),
                        .elo1 = parse_real(fields[3]).value(),
                        .model = fields[1] == "logistic" ? Sprt::Model::logistic : Sprt::Model::normalized};
        expect_figure(sprt.log_likelihood_ratio(counts), fields[10]);
    }
    EXPECT_GT(table.line_number(), 30U);
}

TEST(Statistics, ThreeQuartersOfThePointsIs191Elo) {
    const EloEstimate estimate = estimate_elo(std::array<uint64_t, 3>{0, 50, 50});
    EXPECT_NEAR(estimate.elo.value(), 190.85, 0.01);
    // The score is 0.25 above a half, which is also its deviation.
    EXPECT_NEAR(estimate.normalised_elo.value(), 347.44, 0.01);
}

// Worked from the model: half a game is added to each count, and the draw rate fixes the scale of BayesElo.
TEST(Sprt, HasTheRatioOfCutechess) {
    const Sprt sprt{.elo0 = 0, .elo1 = 10, .model = Sprt::Model::cutechess};
    EXPECT_NEAR(sprt.log_likelihood_ratio(std::vector<uint64_t>{250, 460, 290}), 1.366012, 1e-6);
}

TEST(Sprt, WithoutDrawsIsWaldsTestOfACoin) {
    const Sprt sprt{.elo0 = 0, .elo1 = 400 * std::log10(1.5), .model = Sprt::Model::logistic};
    const double expected = 70 * std::log(0.6 / 0.5) + 30 * std::log(0.4 / 0.5);
    EXPECT_NEAR(sprt.log_likelihood_ratio(std::array<uint64_t, 3>{30, 0, 70}), expected, 1e-3);
    EXPECT_NEAR(sprt.upper_bound(), 2.944, 1e-3);
}

TEST(Sprt, IsFiniteForLopsidedCountsAndWideBounds) {
    constexpr std::array<uint64_t, 4> kCounts = {0, 1, 1000, 10'000'000};
    Random random(1);
    for (int trial = 0; trial < 3000; ++trial) {
        std::vector<uint64_t> counts(trial % 2 == 0 ? 5 : 3);
        for (uint64_t& count : counts) {
            count = kCounts[random.below(2) * random.below(kCounts.size())];
        }
        const Sprt sprt{.elo0 = -Sprt::kLargestElo * random.uniform(),
                        .elo1 = Sprt::kLargestElo * random.uniform(),
                        .model = static_cast<Sprt::Model>(random.below(2))};
        ASSERT_TRUE(std::isfinite(sprt.log_likelihood_ratio(counts)))
            << testing::PrintToString(counts) << sprt.elo0 << " " << sprt.elo1;
    }
}

TEST(Sprt, AOneSidedMatchAcceptsTheHypothesisOnItsSide) {
    for (const double width : {5.0, 50.0, Sprt::kLargestElo}) {
        const Sprt sprt{.elo0 = 0, .elo1 = width};
        EXPECT_EQ(sprt.verdict(std::array<uint64_t, 5>{0, 0, 0, 0, 500}), SprtVerdict::accepts_h1) << width;
        EXPECT_EQ(sprt.verdict(std::array<uint64_t, 5>{500, 0, 0, 0, 0}), SprtVerdict::accepts_h0) << width;
    }
}

TEST(Sprt, AcceptsAFalseH1AboutAsOftenAsAlphaSays) {
    constexpr int kTests = 300;
    const Sprt sprt{.elo0 = 0, .elo1 = 60, .alpha = 0.1, .beta = 0.1};
    Random random(2);
    int false_alarms = 0;
    for (int test = 0; test < kTests; ++test) {
        std::array<uint64_t, 5> pairs{};
        SprtVerdict verdict = SprtVerdict::undecided;
        while (verdict == SprtVerdict::undecided) {
            ++pairs[random.below(3) + random.below(3)];
            verdict = sprt.verdict(pairs);
        }
        false_alarms += verdict == SprtVerdict::accepts_h1 ? 1 : 0;
    }
    EXPECT_NEAR(false_alarms, 0.1 * kTests, 0.05 * kTests);
}

}  // namespace
}  // namespace plyline::match
