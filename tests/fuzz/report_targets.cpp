// What ratings and reports are made from, and what a resumed run reads back.

#include <filesystem>

#include "bench/results.h"
#include "datagen/gen/genfens.h"
#include "datagen/journal.h"
#include "experiment/tournament.h"
#include "fuzz/target.h"
#include "monitor/gpu_load.h"
#include "monitor/html_report.h"
#include "monitor/watcher.h"
#include "rating/job.h"
#include "rating/model.h"
#include "support/test_files.h"
#include "train/run/event_file.h"
#include "train/run/run_folder.h"
#include "tune/tune_json.h"

namespace plyline::fuzz {
namespace {

std::string rated_games() {
    std::string games;
    for (const std::string_view pair : {"ab", "ba", "bc", "ca"}) {
        for (const std::string_view result : {"1-0", "1/2-1/2"}) {
            games += fmt::format("[White \"{}\"]\n[Black \"{}\"]\n[Result \"{}\"]\n\n1. e4 {}\n\n", pair[0],
                                 pair[1], result, result);
        }
    }
    return games;
}

void rate_games(const ScratchFolder& folder, const std::string& games, rating::Job job) {
    job.inputs = {folder.write("games.pgn", games)};
    job.selection.finds_pairs = true;
    job.ranking.points_per_logit = rating::points_per_logit(202);
    job.ranking.simulations.count = 2;
    job.layout.columns = {rating::Column::rating, rating::Column::error, rating::Column::percent};
    for (auto* path :
         {&job.paths.table, &job.paths.csv, &job.paths.json, &job.paths.head_to_head, &job.paths.groups}) {
        *path = "/dev/null";
    }
    Log log;
    run_job(job, log);
}

void read_journal(const std::string& input) {
    if (const std::optional<datagen::Journal> journal = datagen::parse_journal(input)) {
        require(datagen::parse_journal(format_journal(*journal)) == journal,
                "a journal is written as it was read");
    }
}

// The first line says what the rows are.
void read_player_rows(std::string input) {
    const std::string use = take_first_line(input);
    const ScratchFolder folder;
    const std::string path = folder.write("rows.csv", input);
    rating::Job job;
    if (use == "fixed") {
        job.fixed_anchors_path = path;
    } else if (use == "loose") {
        job.loose_anchors_path = path;
    } else if (use == "relations") {
        job.relations_path = path;
    } else if (use == "runs") {
        job.runs = rating::read_run_list(path);
    } else if (use == "aliases") {
        job.selection.aliases = rating::read_rows(path);
    } else if (use == "columns") {
        restyle_columns(job.layout.styles, rating::read_rows(path, "column,width,heading"));
    } else {
        job.selection.listed = rating::read_names(path);
    }
    rate_games(folder, rated_games(), job);
}

void show_experiment(const ScratchFolder& folder) {
    const monitor::Snapshot snapshot = monitor::Experiment(folder.path(), monitor::Validations::all).look();
    require(monitor::html_report("title", {&snapshot, 1}).find("<script") == std::string::npos,
            "text stays text in a page");
    require(monitor::experiment_lines(snapshot).find('\x1B') == std::string::npos,
            "text stays text on a terminal");
    monitor::view_json({snapshot});
}

// One file of an experiment that has one run.
Target experiment_target(const std::string& name, const std::string& file, std::function<Seeds()> seeds) {
    const auto read = [file](const std::string& input) {
        static const std::string settings = file_contents(own_data("run-v1/settings"));
        const ScratchFolder folder;
        std::filesystem::create_directory(folder.path("run_0"));
        folder.write("run_0/settings", settings);
        folder.write(file, input);
        show_experiment(folder);
    };
    return {name, read, std::move(seeds)};
}

void read_tune_parameters(const std::string& input) {
    const ScratchFolder folder;
    Log log;
    const std::vector<tune::Parameter> parameters =
        tune::read_parameters(folder.write("spsa.txt", input), log);
    tune::TuneState state =
        tune::TuneState::at_start({.parameters = parameters, .schedule = {.pairs_per = 1}});
    state.add_pair(state.begin_iteration(), {.wins = 2});
    require(tune::parse_state(state_json(state)).settings.parameters == parameters,
            "a tune's parameters are saved as they were read");
}

// One file of a tune, beside a sound copy of its state.
Target tune_target(const std::string& name, const std::string& file) {
    const auto read = [file](const std::string& input) {
        const ScratchFolder folder;
        folder.write("tune.json", file_contents(own_data("tune-v1/tune.json")));
        folder.write(file, input);
        show_experiment(folder);
        tune::TuneState state = tune::parse_state(file_contents(folder.path("tune.json")));
        if (!state.open.empty()) {
            state.add_pair(state.missing_pairs(state.open.begin()->first).at(0), {.losses = 2});
        }
    };
    return {name, read, seed_files({"tune-v1/" + file})};
}

void read_rounds(const std::string& input) {
    const ScratchFolder folder;
    folder.write("rounds.tsv", input);
    const auto before = experiment::games_played(folder.path());
    Log log;
    const experiment::Plan plan =
        experiment::plan_round(folder.path(), {.least_games = 6, .round_games = 2}, {"a"}, log);
    if (!plan.round.nets.empty()) {
        std::filesystem::rename(folder.path("rounds.tsv.next"), folder.path("rounds.tsv"));
        auto expected = before;
        expected["a"] += plan.round.games;
        require(experiment::games_played(folder.path()) == expected, "a round adds only its own games");
    }
}

void read_events(const std::string& input) {
    const ScratchFolder folder;
    const std::string path = folder.write("events.out.tfevents.0000000001.plyline", input);
    const train::EventFile events(folder.path(), 4);
    require(input.starts_with(file_contents(path)), "earlier events are only cut short");
}

Seeds event_seeds() {
    fmt::memory_buffer records;
    for (const uint64_t step : {4, 8}) {
        train::encode_metrics_event({.step = step}, 0, records);
    }
    return {fmt::to_string(records)};
}

void read_divergence(const std::string& input) {
    const ScratchFolder folder;
    folder.write("diverged", input);
    train::RunFolder(folder.path()).check_not_diverged({{"lr", "1e-3"}, {"net", "sf12"}});
}

Seeds divergence_seeds() {
    const ScratchFolder folder;
    train::RunFolder(folder.path()).mark_diverged("the loss is nan", {{"lr", "1"}, {"net", "sf12"}});
    return {file_contents(folder.path("diverged"))};
}

void read_sweep(const std::string& input) {
    const ScratchFolder folder;
    bench::results_json(bench::read_results(folder.write("sweep.json", input)));
}

}  // namespace

Targets report_targets() {
    const std::string ranking =
        R"({"format_version":1,"players":[{"name":"run_0/nn-epoch3.nnue","rating":12.5,"error":8.0,)"
        R"("bound":"floor","games":60,"percent":51.0}]})";
    return {
        {"rated-games", [](const std::string& input) { rate_games(ScratchFolder(), input, {}); },
         seed_texts({rated_games()})},
        {"player-rows", read_player_rows,
         seed_texts({"fixed\n\"a\",2300\nb;2200.5\n", "loose\nsep=,\na,2300,50\nb\t2200\t10\n",
                     "relations\na,b,10,20\n", "aliases\n\u201Cz\u201D,a,\"x \"\"y\"\"\"\n",
                     "columns\n1,9,Elo\n", "names\nnobody, jr\n",
                     "runs\na,\"w=1,2\",1\nb,\"w=1,2\",2,b.safetensors\nc,lr=1,1\nd,lr=2,1\n"})},
        experiment_target("run-settings", "run_0/settings", seed_files({"run-v1/settings"})),
        experiment_target("run-metrics", "run_0/metrics.jsonl", seed_files({"run-v1/metrics.jsonl"})),
        experiment_target("run-outcome", "run_0/outcome", seed_files({"outcome-v1"})),
        experiment_target("ranking", "ordo.json", seed_texts({ranking})),
        {"rounds", read_rounds, seed_files({"pipelines/rounds-v1.tsv"})},
        experiment_target("round", "out_temp.pgn", seed_files({"match/version-1.pgn"})),
        {"tune-parameters", read_tune_parameters,
         seed_texts(
             {"# Search\nRfp Margin, int, 70.0, 0, 200, 10, 0.002\nLmr, float, 0.75, -1, 2, 5e-2, 0.002,\n",
              "name;value;min;max;c_end;r_end\n\"a[0]\";3;0;6;0.3;0.002\n"})},
        tune_target("tune-state", "tune.json"),
        tune_target("tune-paths", "paths.json"),
        {"run-events", read_events, event_seeds},
        {"run-diverged", read_divergence, divergence_seeds},
        {"gpu-load", [](const std::string& input) { monitor::parse_gpu_line(input); },
         seed_texts({"0, 97, 30211, 81559, NVIDIA H100", "1, [N/A], [N/A], 4096, a, b"})},
        {"journal", read_journal, seed_files({"datagen/v1.vf.journal"})},
        {"genfens", [](const std::string& input) { datagen::parse_genfens_line(input); },
         seed_texts({"info string genfens 4k3/8/8/8/8/8/8/R3K3 w A - 0 1", "info depth 1"})},
        {"sweep", read_sweep, seed_files({"sweep-v1.json"})}};
}

}  // namespace plyline::fuzz
