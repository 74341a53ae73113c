#include "monitor/watcher.h"

#include <fmt/format.h>

#include "core/collect.h"
#include "core/json_output.h"
#include "core/numbers.h"
#include "core/utf8.h"
#include "experiment/games.h"
#include "stream/waiting.h"
#include "tune/tune_json.h"

namespace plyline::monitor {
namespace {

constexpr std::chrono::milliseconds kFirstMeasurement(250);

Json run_json(const View& view, const RunView& run) {
    Json object = {{"name", to_utf8(run.name)}};
    object.update(Json::parse(status_json(run.status)));
    object.erase("format_version");
    const ProcessLoad* load = view.load_of(run);
    object["busy_cores"] = load ? json_or_null(load->busy_cores) : Json();
    object["resident_bytes"] = load ? Json(load->resident_bytes) : Json();
    return object;
}

Json tune_json(const TuneView& tune) {
    Json object = {{"name", to_utf8(tune.name)},
                   {"state", tune.phase()},
                   {"seconds_left", json_or_null(tune.seconds_left())}};
    object.update(Json::parse(state_json(tune.state)));
    object.erase("format_version");
    return object;
}

std::string tune_lines(const TuneView& tune) {
    std::string lines = fmt::format("{}: {}\n", displayable(tune.name), tune.summary());
    for (size_t index = 0; index < tune.state.values.size(); ++index) {
        const tune::Parameter& parameter = tune.state.settings.parameters[index];
        lines += fmt::format("  {}: {}, from {}\n", displayable(parameter.name),
                             parameter_figure(tune.state.values[index]), parameter_figure(parameter.start));
    }
    return lines;
}

Json player_json(const RankedPlayer& player) {
    return {{"name", player.name},
            {"rating", player.rating},
            {"error", json_or_null(player.error)},
            {"bound", player.bound.empty() ? Json() : Json(player.bound == ">" ? "floor" : "ceiling")},
            {"games", player.games},
            {"run", player.epoch ? Json(player.run) : Json()},
            {"epoch", json_or_null(player.epoch)}};
}

Json score_json(const RoundScore& score) {
    return {{"player", score.player},
            {"opponent", score.opponent},
            {"wins", score.wins},
            {"draws", score.draws},
            {"losses", score.losses},
            {"elo", json_or_null(score.estimate.elo)},
            {"elo_error", json_or_null(score.estimate.elo_error)}};
}

Json gpu_json(const GpuLoad& gpu) {
    return {{"index", gpu.index},
            {"name", gpu.name},
            {"busy_share", json_or_null(gpu.busy_share)},
            {"used_bytes", json_or_null(gpu.used_bytes)},
            {"total_bytes", json_or_null(gpu.total_bytes)}};
}

std::string usage_text(std::optional<double> busy_share, std::optional<uint64_t> used,
                       std::optional<uint64_t> total) {
    return (busy_share ? fmt::format("{:.0f}%", 100 * *busy_share) : "load unknown") +
           (used && total ? fmt::format(", memory {} of {}", format_bytes(*used), format_bytes(*total)) : "");
}

}  // namespace

const ProcessLoad* View::load_of(const RunView& run) const {
    const auto process = load.processes.find(run.status.process);
    return process == load.processes.end() ? nullptr : &process->second;
}

View Watcher::look() {
    View view = {.snapshot = experiment_.look()};
    std::vector<int> processes;
    for (const RunView& run : view.snapshot.runs) {
        if (run.status.process != 0) {
            processes.push_back(run.status.process);
        }
    }
    if (!std::exchange(has_looked_, true)) {
        meter_.measure(processes);
        stream::pause_for(kFirstMeasurement);
    }
    view.load = meter_.measure(processes);
    if (!view.load.gpu_problem.empty()) {
        view.snapshot.problems.push_back(view.load.gpu_problem);
    }
    return view;
}

std::string machine_line(const MachineLoad& load) {
    std::string line = "CPU " + usage_text(load.busy_share, load.used_bytes, load.total_bytes);
    for (const GpuLoad& gpu : load.gpus) {
        line += fmt::format("; GPU {} {}", gpu.index,
                            usage_text(gpu.busy_share, gpu.used_bytes, gpu.total_bytes));
    }
    return line;
}

std::string experiment_lines(const Snapshot& snapshot) {
    constexpr size_t kMostRankedLines = 10;
    std::string lines = snapshot.is_empty() ? "no run yet\n" : "";
    for (const RunView& run : snapshot.runs) {
        lines += fmt::format("{}: {}\n", displayable(run.name), displayable(describe_status(run.status)));
    }
    lines += sum_of(snapshot.tunes, tune_lines);
    if (!snapshot.stage.empty()) {
        lines += fmt::format("tester: {}\n", displayable(snapshot.stage));
    }
    for (const RoundScore& score : snapshot.round) {
        lines += fmt::format("round: {} against {}: {}, Elo {}\n", displayable(score.player),
                             displayable(score.opponent), score_text(score), elo_text(score));
    }
    for (size_t rank = 0; rank < snapshot.ranking.size(); ++rank) {
        const RankedPlayer& player = snapshot.ranking[rank];
        if (rank < kMostRankedLines || player.name == experiment::kBaselineName) {
            lines += fmt::format(
                "rank {}: {}: Elo {}{}, {} games\n", rank + 1, displayable(player.name), rating_text(player),
                player.error ? fmt::format(" ± {:.1f}", *player.error) : "", format_count(player.games));
        }
    }
    for (const std::string& problem : snapshot.problems) {
        lines += fmt::format("problem: {}\n", displayable(problem));
    }
    return lines;
}

std::string view_json(const View& view) {
    const Snapshot& snapshot = view.snapshot;
    const Json object = {
        {"folder", to_utf8(snapshot.folder)},
        {"runs", map_to_vector(snapshot.runs, [&](const RunView& run) { return run_json(view, run); })},
        {"tunes", map_to_vector(snapshot.tunes, tune_json)},
        {"stage", snapshot.stage.empty() ? Json() : Json(to_utf8(snapshot.stage))},
        {"round", map_to_vector(snapshot.round, score_json)},
        {"ranking", map_to_vector(snapshot.ranking, player_json)},
        {"machine",
         {{"busy_share", json_or_null(view.load.busy_share)},
          {"used_bytes", view.load.used_bytes},
          {"total_bytes", view.load.total_bytes},
          {"gpus", map_to_vector(view.load.gpus, gpu_json)}}},
        {"problems", snapshot.problems},
    };
    return ascii_json_text(object) + "\n";
}

}  // namespace plyline::monitor
