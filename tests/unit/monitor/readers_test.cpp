#include <filesystem>
#include <fstream>

#include <fmt/format.h>

#include "monitor/experiment.h"
#include "support/test_files.h"

namespace plyline::monitor {
namespace {

std::string metrics_line(uint64_t step, double loss, std::string_view more = "") {
    return fmt::format(R"({{"step":{},"samples":{},"loss":{},"lr":0.001,"samples_per_second":5000{}}})"
                       "\n",
                       step, 100 * step, loss, more);
}

std::vector<double> values_of(const Curve& curve) {
    std::vector<double> values;
    for (const Curve::Point& point : curve.points()) {
        values.push_back(point.value);
    }
    return values;
}

std::string pgn_game(int round, std::string_view white, std::string_view black, std::string_view result) {
    return fmt::format("[Round \"{0}\"]\n[White \"{1}\"]\n[Black \"{2}\"]\n[Result \"{3}\"]\n\n1. e4 {3}\n\n",
                       round, white, black, result);
}

TEST(Curve, AMillionValuesOnALineStayOnItInFewPoints) {
    Curve curve;
    for (uint64_t samples = 0; samples < 1'000'000; ++samples) {
        curve.add(samples, 3 * static_cast<double>(samples));
    }
    EXPECT_LE(curve.points().size(), Curve::kMostPoints);
    EXPECT_GE(curve.points().size(), Curve::kMostPoints / 2);
    double count = 0;
    for (const Curve::Point& point : curve.points()) {
        EXPECT_NEAR(point.value, 3 * point.samples, 1e-3);
        count += point.count;
    }
    EXPECT_EQ(count, 1e6);
}

TEST(MetricsHistory, ALineCountsOnceItIsWholeAndOnlyOnce) {
    const ScratchFolder folder;
    const std::string path = folder.path("metrics.jsonl");
    MetricsHistory history(path, Validations::sampled);
    EXPECT_FALSE(history.refresh());
    for (const char letter : metrics_line(1, 0.5) + "junk\n\n" + metrics_line(2, 0.25, R"(,"new_key":[])")) {
        std::ofstream(path, std::ios::app) << letter;
        EXPECT_EQ(history.refresh(), letter == '\n');
    }
    EXPECT_EQ(values_of(history.curves().loss), (std::vector{0.5, 0.25}));
    EXPECT_EQ(history.damaged_lines(), 1);
}

TEST(MetricsHistory, AFileThatIsReplacedShortenedOrRemovedIsReadAfresh) {
    const ScratchFolder folder;
    MetricsHistory history(folder.write("m", metrics_line(1, 0.5) + metrics_line(2, 0.4)),
                           Validations::sampled);
    history.refresh();
    folder.write("m", metrics_line(1, 0.5) + metrics_line(2, 0.3) + metrics_line(3, 0.2));
    history.refresh();
    EXPECT_EQ(values_of(history.curves().loss), (std::vector{0.5, 0.3, 0.2}));
    folder.write("m", metrics_line(1, 0.5));
    history.refresh();
    EXPECT_EQ(values_of(history.curves().loss), (std::vector{0.5}));
    std::filesystem::remove(folder.path("m"));
    history.refresh();
    EXPECT_TRUE(history.curves().loss.points().empty());
}

TEST(MetricsHistory, ALongFileIsSampledFromEndToEndAndCanYieldEveryValidation) {
    constexpr uint64_t kSteps = 200'000;
    std::string text;
    for (uint64_t step = 1; step <= kSteps; ++step) {
        text +=
            metrics_line(step, static_cast<double>(step), step % 1000 == 0 ? R"(,"validation_loss":7)" : "");
    }
    const ScratchFolder folder;
    MetricsHistory history(folder.write("m", text), Validations::all);
    history.refresh();
    const std::vector<Curve::Point>& points = history.curves().loss.points();
    double lines_read = 0;
    for (const Curve::Point& point : points) {
        lines_read += point.count;
    }
    EXPECT_LT(lines_read, kSteps / 4);
    EXPECT_LT(points.front().value, kSteps / 100);
    EXPECT_GT(points.back().value, kSteps - kSteps / 100);
    EXPECT_EQ(history.damaged_lines(), 0);
    ASSERT_EQ(history.curves().validation_loss.points().size(), 200);
    for (const Curve::Point& point : history.curves().validation_loss.points()) {
        EXPECT_EQ(point.count, 1);
    }
}

constexpr std::string_view kRanking = R"({"format_version":1,"players":[
{"name":"run_10/nn-epoch3.nnue","rating":410.5,"error":200.0,"bound":"floor","games":8,"percent":100.0},
{"name":"master","rating":0.0,"error":0.0,"bound":null,"games":48,"percent":41.7},
{"name":"run_1/nn-epoch19.25.pb.gz","rating":-12.0,"error":30.5,"bound":null,"games":20,"percent":50.0},
{"name":"Fruit 2.1: <b>","rating":-40.0,"error":null,"bound":null,"games":20,"percent":50.0}]})";

TEST(Ranking, PlayersGiveTheirRunEpochBoundAndError) {
    const auto ranking = parse_ranking(kRanking, "o");
    ASSERT_EQ(ranking.size(), 4);
    EXPECT_EQ(ranking[0].run, "run_10");
    EXPECT_EQ(ranking[0].epoch, 3);
    EXPECT_EQ(rating_text(ranking[0]), ">+410.5");
    EXPECT_EQ(ranking[1].error, std::nullopt);
    EXPECT_EQ(ranking[1].epoch, std::nullopt);
    EXPECT_EQ(ranking[1].games, 48);
    EXPECT_EQ(ranking[2].epoch, 19.25);
    EXPECT_EQ(ranking[2].error, 30.5);
    EXPECT_EQ(ranking[3].name, "Fruit 2.1: <b>");
    EXPECT_EQ(ranking[3].bound, "");
    EXPECT_EQ(ranking[3].error, std::nullopt);
}

TEST(Ranking, OneThatIsCutAnywhereOrOfAnotherFormatIsRefused) {
    for (size_t size = 0; size < kRanking.size(); ++size) {
        EXPECT_TRUE(fails_with([&] { parse_ranking(kRanking.substr(0, size), "o"); }, "o: not a ranking"));
    }
    EXPECT_TRUE(fails_with([] { parse_ranking(R"({"format_version":2,"players":[]})", "o"); }, "format 1"));
}

TEST(Round, ScoresAreTheNetsWhateverItsColourAndATornGameIsLeftOut) {
    const ScratchFolder folder;
    const std::string torn = pgn_game(3, "net", "master", "0-1");
    const auto round = read_round(folder.write(
        "p", pgn_game(1, "net", "master", "1-0") + pgn_game(2, "master", "net", "0-1") +
                 pgn_game(1, "master", "net", "1/2-1/2") + pgn_game(2, "net", "master", "1/2-1/2") +
                 pgn_game(1, "master", "a", "1-0") + torn.substr(0, torn.size() - 6)));
    ASSERT_EQ(round.size(), 2);
    EXPECT_EQ(round[0].player + " " + score_text(round[0]), "a +0 =0 -1");
    EXPECT_EQ(elo_text(round[0]), "unknown");
    EXPECT_EQ(round[1].player + " " + score_text(round[1]), "net +2 =2 -0");
    // 400 log10(3). Both pairs scored alike, so as pairs they show no spread.
    EXPECT_EQ(elo_text(round[1]), "+191");
}

TEST(Experiment, FindsRunsInNaturalOrderAndReportsWhatItCannotRead) {
    const ScratchFolder folder;
    std::filesystem::create_directories(folder.path("training/logs"));
    for (const char* name : {"run_10", "run_2"}) {
        std::filesystem::copy(own_data("run-v1"), folder.path("training/") + name,
                              std::filesystem::copy_options::recursive);
    }
    folder.write("training/stage", "\xEF\xBB\xBFplaying\r\n");
    folder.write("training/ordo.json", "a\nb\nc\n");
    const Snapshot snapshot = Experiment(folder.path(), Validations::sampled).look();
    ASSERT_EQ(snapshot.runs.size(), 2);
    EXPECT_EQ(snapshot.runs[0].name, "run_2");
    EXPECT_EQ(snapshot.runs[0].status.phase, train::RunPhase::finished);
    EXPECT_EQ(snapshot.runs[0].status.epoch_size, 100'000'000);
    EXPECT_EQ(snapshot.runs[0].curves.loss.points().size(), 2);
    EXPECT_EQ(snapshot.stage, "playing");
    EXPECT_EQ(snapshot.problems.size(), 1);
    EXPECT_TRUE(Experiment(folder.path("training/run_2/"), Validations::sampled).look().is_one_run);
}

TEST(Experiment, ARunThatGrowsWithoutATrainerHereIsTrainingElsewhere) {
    const ScratchFolder folder;
    folder.write("settings", "# plyline run, format 1\nsteps = 10\n");
    folder.write("metrics.jsonl", metrics_line(1, 0.5));
    Experiment experiment(folder.path(), Validations::sampled);
    EXPECT_EQ(experiment.look().runs.at(0).status.phase, train::RunPhase::killed);
    EXPECT_EQ(experiment.look().runs.at(0).status.phase, train::RunPhase::killed);
    folder.write("metrics.jsonl", metrics_line(1, 0.5) + metrics_line(2, 0.5));
    const train::RunStatus status = experiment.look().runs.at(0).status;
    EXPECT_EQ(status.phase, train::RunPhase::training);
    // 800 samples to go at 5,000 a second.
    EXPECT_NEAR(status.seconds_left().value_or(0), 0.16, 1e-9);
}

}  // namespace
}  // namespace plyline::monitor
