#include <gtest/gtest.h>

#include <algorithm>

#include <ftxui/screen/screen.hpp>

#include "core/utf8.h"
#include "monitor/dashboard/dashboard.h"
#include "monitor/dashboard/grid.h"
#include "monitor/html_report.h"
#include "support/test_files.h"

namespace plyline::monitor {
namespace {

constexpr std::string_view kHostile = "<script>\x1b[2J\"";

View sample_view(const std::string& name = "run_0", size_t runs = 2) {
    View view = {.snapshot = {.folder = name, .stage = "playing " + name}};
    for (size_t place = 0; place < runs; ++place) {
        RunView run = {.name = place == 0 ? name : "run_" + std::to_string(place),
                       .status = {.phase = train::RunPhase::training,
                                  .net = name,
                                  .length = {.steps = 400},
                                  .epoch_size = 1000,
                                  .done = {100, 100'000},
                                  .loss = 0.0625,
                                  .samples_per_second = 1000,
                                  .wait_share = 0.5},
                       .settings = {{"validate", name}}};
        for (uint64_t step = 1; step <= 100; ++step) {
            run.curves.loss.add(step * 1000, 1 / static_cast<double>(step + place));
        }
        view.snapshot.runs.push_back(run);
    }
    view.snapshot.ranking = {{.name = name + "/nn-epoch20.nnue",
                              .rating = 35,
                              .error = 15,
                              .games = 200,
                              .run = name,
                              .epoch = 20},
                             {.name = "master"}};
    view.snapshot.round = {{.player = name, .opponent = "master", .wins = 12, .draws = 30, .losses = 8}};
    return view;
}

// The characters alone, without the escape codes for colours.
std::string screen_text(const View& view, int width, int height, const Selection& selection = {}) {
    ftxui::Screen screen(width, height);
    Render(screen, dashboard(view, selection, width, height));
    std::string text;
    for (int row = 0; row < height; ++row) {
        for (int column = 0; column < width; ++column) {
            const std::string& character = screen.at(column, row);
            text += character.empty() ? " " : character;
        }
        text += "\n";
    }
    return text;
}

testing::AssertionResult shows(const std::string& text, std::string_view part) {
    return testing::AssertionResult(text.find(part) != std::string::npos) << part << " in:\n" << text;
}

TEST(Axis, TicksAreRoundAndWithinTheRange) {
    using Ticks = std::vector<double>;
    EXPECT_EQ(Axis(0, 40).ticks(5), (Ticks{0, 10, 20, 30, 40}));
    EXPECT_EQ(Axis(-130, 75).ticks(5), (Ticks{-100, -50, 0, 50}));
    EXPECT_EQ(Axis(8, 120, true).ticks(4), (Ticks{10, 20, 50, 100}));
    EXPECT_DOUBLE_EQ(Axis(1, 100, true).share(10), 0.5);
    EXPECT_DOUBLE_EQ(Axis(3, 3).share(3), 0.5);
}

TEST(Axis, ShortNumbersTakeASuffixBeforeAnExponent) {
    EXPECT_EQ(short_number(0.1 + 0.2), "0.3");
    EXPECT_EQ(short_number(2000), "2000");
    EXPECT_EQ(short_number(2345, 3), "2.35k");
    EXPECT_EQ(short_number(999'700, 3), "1M");
    EXPECT_EQ(short_number(1.25e9), "1.25G");
}

TEST(Chart, CountsEpochsOnlyIfTheRunsAgreeOnThem) {
    Snapshot snapshot = sample_view().snapshot;
    EXPECT_EQ(make_chart(ChartKind::loss, {&snapshot, 1}).series.at(1).points.back().x, 100);
    snapshot.runs[1].status.epoch_size = 500;
    const Chart chart = make_chart(ChartKind::loss, {&snapshot, 1});
    EXPECT_EQ(chart.x_name, "samples");
    EXPECT_EQ(chart.series.at(1).points.back().x, 100'000);
}

TEST(Chart, ANetOfRunOneIsNotOneOfRunTen) {
    Snapshot snapshot = sample_view("run_0", 11).snapshot;
    snapshot.ranking[0].run = "run_10";
    const Chart chart = make_chart(ChartKind::elo, {&snapshot, 1});
    ASSERT_EQ(chart.series.size(), 1);
    EXPECT_EQ(chart.series[0].run, 10);
    EXPECT_GT(chart.y.share(0), 0);
    EXPECT_LT(chart.y.share(35 + 15), 1);
}

TEST(Dashboard, ShowsEverythingAt80By24) {
    const std::string text = screen_text(sample_view(), 80, 24);
    for (const char* part : {"run_1", "training", "25%", "0.06250", "1k/s", "5m00s", "stream",
                             "Training loss", "+35.0", "playing run_0", "+12 =30 -8", "q quit"}) {
        EXPECT_TRUE(shows(text, part));
    }
}

TEST(Dashboard, FitsAnySizeAndKeepsTheSelectedRunInSight) {
    const View view = sample_view("run_0", 30);
    for (const int width : {1, 7, 30, 64, 200}) {
        for (const int height : {1, 5, 10, 15, 70}) {
            const std::string text = screen_text(view, width, height, {.run = 29, .first_rank = 99});
            if (width >= 30 && height >= 10) {
                EXPECT_TRUE(shows(text, "run_29"));
                EXPECT_TRUE(shows(text, "q quit"));
            }
        }
    }
    EXPECT_TRUE(shows(screen_text({}, 80, 24), "no run yet"));
}

TEST(Dashboard, ALongNameIsCutInTheMiddleAndNeverInsideACharacter) {
    EXPECT_EQ(fitted("run_0/nn-epoch199", 9), "run_…h199");
    EXPECT_EQ(fitted("日本語の名前", 7), "日…名前");
}

TEST(UsersText, CannotSteerATerminal) {
    // NOLINTNEXTLINE(misc-misleading-bidirectional)
    EXPECT_EQ(displayable("a\x1b[2J\a\x7f\xC2\x9B\xE2\x80\xAE\xC0\x9B é"), "a?[2J????\uFFFD\uFFFD é");
    EXPECT_EQ(displayable("caf\xE9"), "caf\uFFFD");
    const View view = sample_view(std::string(kHostile));
    for (const std::string& text : {screen_text(view, 160, 50), experiment_lines(view.snapshot)}) {
        EXPECT_TRUE(shows(text, "<script>?[2J"));
        EXPECT_FALSE(shows(text, "\x1b"));
    }
    EXPECT_TRUE(shows(view_json(view), R"(<script>\u001b[2J\")"));
}

TEST(UsersText, StaysTextInTheReport) {
    View view = sample_view(std::string(kHostile));
    view.snapshot.problems = {std::string(kHostile)};
    view.snapshot.runs[0].status.phase = train::RunPhase::failed;
    view.snapshot.runs[0].status.detail = kHostile;
    const std::string html = html_report(std::string(kHostile), std::vector{view.snapshot, view.snapshot});
    EXPECT_TRUE(shows(html, "&#60;script&#62;?[2J&#34;/nn-epoch20.nnue"));
    EXPECT_FALSE(shows(html, "<script"));
}

TEST(Report, HasNoCoordinateThatIsNotANumberWhateverTheFigures) {
    for (const double figure : {0.0, -1.0, 1e-320, 1.7e308}) {
        Snapshot snapshot = sample_view().snapshot;
        snapshot.runs[0].curves.validation_loss.add(0, figure);
        snapshot.runs[0].curves.loss.add(200'000, figure);
        snapshot.ranking[0].error = figure;
        const std::string html = html_report("t", {&snapshot, 1});
        EXPECT_TRUE(shows(html, "Validation loss against epoch"));
        EXPECT_FALSE(shows(html, "nan"));
        EXPECT_FALSE(shows(html, "inf"));
    }
}

View tune_view() {
    return {.snapshot = Experiment(own_data("tune-v1"), Validations::all).look()};
}

std::vector<std::pair<double, double>> points_of(const Series& series) {
    std::vector<std::pair<double, double>> points;
    points.reserve(series.points.size());
    for (const ChartPoint& point : series.points) {
        points.emplace_back(point.x, point.y);
    }
    return points;
}

TEST(TuneChart, APathRunsFromTheStartToThePresentValue) {
    using Points = std::vector<std::pair<double, double>>;
    const TuneView tune = tune_view().snapshot.tunes.at(0);
    const Chart own = make_parameter_chart(tune, 0);
    EXPECT_EQ(points_of(own.series.at(0)), (Points{{0, 50}, {1, 45}, {2, 42.5}}));
    EXPECT_LT(own.y.share(0), 0) << "the axis is not stretched to 0";
    const Chart all = make_moves_chart(tune);
    EXPECT_EQ(points_of(all.series.at(0)), (Points{{0, 0}, {1, -0.5}, {2, -0.75}}));
    EXPECT_EQ(points_of(all.series.at(1)), (Points{{0, 0}, {1, 0.5}, {2, -1}}));
}

TEST(Dashboard, ShowsATuneAtAnySizeAndAfterTheRuns) {
    View view = tune_view();
    const std::string text = screen_text(view, 80, 24, {.parameter = 1});
    for (const char* part :
         {"stopped, 2 of 4 iterations, 10 games", "42.5", "LmrBase by iteration", "q quit"}) {
        EXPECT_TRUE(shows(text, part));
    }
    EXPECT_TRUE(shows(screen_text(view, 140, 50), "Moves in units of c_end"));
    for (const int size : {1, 5, 9, 30}) {
        EXPECT_EQ(std::ranges::count(screen_text(view, 3 * size, size, {.parameter = 99}), '\n'), size);
    }
    view.snapshot.runs = sample_view().snapshot.runs;
    EXPECT_TRUE(shows(screen_text(view, 80, 24, {.run = 1}), "Training loss"));
    EXPECT_TRUE(shows(screen_text(view, 80, 24, {.run = 2}), "Aspiration by iteration"));
}

TEST(TuneChart, NamesStayText) {
    View view = tune_view();
    TuneView& tune = view.snapshot.tunes.at(0);
    tune.name = kHostile;
    tune.state.settings.parameters.at(0).name = kHostile;
    const std::string page = html_report("title", {&view.snapshot, 1});
    EXPECT_TRUE(shows(page, "<h2>&#60;script&#62;"));
    EXPECT_FALSE(shows(page, "<script"));
    EXPECT_FALSE(shows(screen_text(view, 120, 40) + experiment_lines(view.snapshot), "\x1b"));
}

}  // namespace
}  // namespace plyline::monitor
