#include "tune/spsa.h"

#include "commands/tune/tune_flags.h"
#include "support/test_files.h"
#include "tune/tune_json.h"

namespace plyline::tune {
namespace {

// The figures are worked out as OpenBench does, by way of its c_value, a_value and R.
TEST(Spsa, DistancesAndStepsAreOpenBenchs) {
    const Parameter margin = {"margin", false, 100, 0, 200, 10, 0.002};
    const Perturbation first = perturb(margin, 100, {}, 1, 1, 0);
    EXPECT_NEAR(first.plus, 127.809420619087902, 1e-12);
    EXPECT_NEAR(first.minus, 72.190579380912098, 1e-12);
    EXPECT_NEAR(first.step, 0.03045452947840547, 1e-15);
    const Perturbation middle = perturb(margin, 100, {}, 12'500, -1, 0);
    EXPECT_NEAR(middle.minus, 110.725166168179426, 1e-12);
    EXPECT_NEAR(middle.step, -0.026859462025686755, 1e-15);
    const Perturbation last = perturb(margin, 195, {}, 25'000, 1, 0);
    EXPECT_EQ(last.plus, 200) << "clipped";
    EXPECT_EQ(last.minus, 185);
    EXPECT_DOUBLE_EQ(last.step, 0.02);
}

TEST(Spsa, AnIntegersSidesAreAtLeastOneApartAndRoundedAlike) {
    const Parameter depth = {"depth", true, 3, 0, 6, 0.2, 0.002};
    const Perturbation down = perturb(depth, 3.25, {.iterations = 1000}, 500, 1, 0.2);
    const Perturbation up = perturb(depth, 3.25, {.iterations = 1000}, 500, 1, 0.3);
    EXPECT_EQ(std::pair(down.plus, down.minus), std::pair(3.0, 2.0));
    EXPECT_EQ(std::pair(up.plus, up.minus), std::pair(4.0, 3.0));
    EXPECT_NEAR(up.step, 0.00023045775473071653, 1e-17);
}

// With alpha and gamma at 0, a win moves the value by r_end c_end, which is 1.
TuneState flat_tune(uint64_t iterations = 10) {
    return TuneState::at_start(
        {.parameters = {{"x", false, 50, 0, 100, 10, 0.1}},
         .schedule = {.iterations = iterations, .pairs_per = 2, .alpha = 0, .gamma = 0}});
}

TEST(TuneState, AnIterationMovesTowardsTheWinnerOnceAllItsPairsAreInWhateverTheOrder) {
    TuneState state = flat_tune();
    const double first = (state.perturbations(state.begin_iteration()).at(0).plus - 50) / 10;
    const double second = (state.perturbations(state.begin_iteration()).at(0).plus - 50) / 10;
    EXPECT_FALSE(state.add_pair(1, {.wins = 2}));
    EXPECT_FALSE(state.add_pair(2, {.losses = 2}));
    EXPECT_EQ(state.values.at(0), 50);
    EXPECT_TRUE(state.add_pair(3, {.losses = 2}));
    EXPECT_DOUBLE_EQ(state.values.at(0), 50 - 4 * second);
    EXPECT_EQ(state.perturbations(0).at(0).plus, 50 + 10 * first) << "an open iteration keeps its values";

    state = parse_state(state_json(state));
    EXPECT_EQ(state.missing_pairs(0), std::vector<uint64_t>{0});
    EXPECT_TRUE(state.add_pair(0, {.wins = 1, .draws = 1}));
    EXPECT_DOUBLE_EQ(state.values.at(0), 50 - 4 * second + 3 * first);
    EXPECT_EQ(state.begin_iteration(), 2);
}

TEST(TuneState, AValueStaysInItsRange) {
    TuneState state = flat_tune(100);
    for (uint64_t iteration = 0; iteration < 100; ++iteration) {
        const Perturbation sides = state.perturbations(state.begin_iteration()).at(0);
        const GameCounts higher_wins =
            sides.plus > sides.minus ? GameCounts{.wins = 2} : GameCounts{.losses = 2};
        state.add_pair(2 * iteration, higher_wins);
        state.add_pair(2 * iteration + 1, higher_wins);
    }
    EXPECT_EQ(state.values.at(0), 100);
    EXPECT_TRUE(state.is_finished());
}

TEST(TuneState, ANarrowerRangeClipsTheValueAndStartsOpenIterationsAgain) {
    TuneState state = read_state(own_data("tune-v1")).value();
    EXPECT_EQ(state.missing_pairs(2), std::vector<uint64_t>{4});
    TuneSettings next = state.settings;
    EXPECT_TRUE(state.change_to(next).empty());
    next.parameters.at(0).min = 45;
    EXPECT_EQ(state.change_to(next).size(), 1);
    EXPECT_EQ(state.values, (std::vector{45, 0.75}));
    EXPECT_EQ(state.missing_pairs(2), (std::vector<uint64_t>{4, 5}));
}

TEST(TuneFolder, ATuneOfVersion1IsReadWholeWithoutThePointsAheadOfIt) {
    const TuneState state = read_state(own_data("tune-v1")).value();
    EXPECT_EQ(state_json(state), file_contents(own_data("tune-v1/tune.json")));
    EXPECT_EQ(read_paths(own_data("tune-v1"), state).points.size(), 2);
    EXPECT_TRUE(fails_with([] { parse_state(R"({"format_version":2})"); }, "format version 2"));
}

TEST(Paths, StayFewAndEvenlySpaced) {
    Paths paths;
    for (uint64_t done = 1; done <= 25'000; ++done) {
        paths.offer(done, {0});
        ASSERT_LE(paths.points.size(), Paths::kMostPoints);
    }
    EXPECT_EQ(paths.points.size(), 25'000 / 128);
    EXPECT_EQ(paths.points.begin()->first, 128);
}

TEST(TuneFlags, WithoutABookGamesStartFromRandomPlies) {
    const auto games = [](const std::vector<std::string>& more) {
        std::vector<std::string> words = {"--parameters", "-", "-engine", "cmd=a", "nodes=1"};
        words.insert(words.end(), more.begin(), more.end());
        return read_tune_flags(words).games.match;
    };
    EXPECT_EQ(games({}).openings.random_plies, 8);
    EXPECT_EQ(games({"-openings", "file=book.epd"}).openings.random_plies, 0);
}

}  // namespace
}  // namespace plyline::tune
