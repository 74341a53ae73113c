#include "monitor/experiment.h"

#include <algorithm>
#include <cstring>

#include "core/bytes.h"
#include "core/error.h"
#include "core/file_system.h"
#include "core/line_reader.h"
#include "core/numbers.h"
#include "core/text.h"
#include "experiment/games.h"
#include "train/run/control_client.h"
#include "train/run/metrics_file.h"
#include "tune/tune_folder.h"

namespace plyline::monitor {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds kTrainerPatience(500);
constexpr double kDistantTrainerSeconds = 600;
constexpr uint64_t kLongestRanking = uint64_t{64} << 20;

// Runs `read` if the file is there. One that vanishes meanwhile is no problem.
template <typename Read>
void read_if_present(const fs::path& path, Snapshot& snapshot, const Read& read) {
    try {
        if (is_file(path)) {
            read(path);
        }
    } catch (const Error& error) {
        if (path_exists(path)) {
            snapshot.problems.emplace_back(error.what());
        }
    }
}

std::optional<train::RunStatus> status_or_cause(const fs::path& run) {
    try {
        return train::ask_status(run, kTrainerPatience);
    } catch (const Error& error) {
        return train::RunStatus{.phase = train::RunPhase::unreachable, .detail = error.what()};
    }
}

void look_at_tune(const fs::path& path, const std::string& name, Snapshot& snapshot) {
    try {
        if (std::optional<tune::TuneState> state = tune::read_state(path)) {
            const bool is_running = !state->is_finished() && tune::is_being_tuned(path);
            TuneView& view = snapshot.tunes.emplace_back(TuneView{name, std::move(*state), {}, is_running});
            view.paths = tune::read_paths(path, view.state);
        }
    } catch (const Error& error) {
        snapshot.problems.emplace_back(error.what());
    }
}

}  // namespace

void Snapshot::check_has_content() const {
    if (is_empty()) {
        throw Error("{}", problems.empty()
                              ? folder + ": not a run or a tune, a folder of them or an experiment"
                              : problems.front());
    }
}

Experiment::Experiment(const std::string& folder, Validations validations)
    : folder_(folder), validations_(validations) {
    std::error_code failure;
    const fs::directory_iterator entries(folder, failure);
    if (failure) {
        throw_system_error(folder, "cannot list", failure.value());
    }
    while (folder_.size() > 1 && folder_.ends_with('/')) {
        folder_.pop_back();
    }
}

Snapshot Experiment::look() {
    Snapshot snapshot = {.folder = folder_};
    std::error_code ignored;
    const std::string own_name = fs::weakly_canonical(folder_, ignored).filename();
    look_at_tune(folder_, own_name, snapshot);
    snapshot.is_one_run = look_at_run(folder_, own_name, snapshot);
    if (snapshot.is_one_run) {
        return snapshot;
    }
    const fs::path training = fs::path(folder_) / "training";
    const bool is_experiment = fs::is_directory(training, ignored) && !status_or_cause(training);
    const fs::path root = is_experiment ? training : fs::path(folder_);
    look_at_runs(root, snapshot);
    read_if_present(root / "stage", snapshot, [&](const fs::path& path) {
        snapshot.stage = trim(LineReader(path).next().value_or(""));
    });
    // plyline 0.1.0 wrote only the table, so its games are rated here.
    const bool has_json = fs::exists(root / "ordo.json", ignored);
    read_if_present(root / (has_json ? "ordo.json" : "ordo.out"), snapshot, [&](const fs::path& path) {
        snapshot.ranking = ranking_.get(path, [&] {
            return has_json
                       ? parse_ranking(as_text(read_whole_file(path, kLongestRanking)), path.native())
                       : parse_ranking(experiment::ranking_json(experiment::rank_games(root)), path.native());
        });
    });
    read_if_present(root / "out_temp.pgn", snapshot, [&](const fs::path& path) {
        snapshot.round = round_.get(path, [&] { return read_round(path); });
    });
    return snapshot;
}

void Experiment::look_at_runs(const fs::path& root, Snapshot& snapshot) {
    std::vector<std::string> names;
    std::error_code failure;
    for (fs::directory_iterator entry(root, failure); entry != fs::directory_iterator();
         entry.increment(failure)) {
        std::error_code ignored;
        if (entry->is_directory(ignored)) {
            names.push_back(entry->path().filename());
        }
    }
    if (failure) {
        snapshot.problems.push_back(fmt::format("{}: cannot list: {}", root.native(), failure.message()));
    }
    std::ranges::sort(names, [](const std::string& one, const std::string& other) {
        return strverscmp(one.c_str(), other.c_str()) < 0;
    });
    for (const std::string& name : names) {
        look_at_run(root / name, name, snapshot);
        look_at_tune(root / name, name, snapshot);
    }
}

bool Experiment::look_at_run(const fs::path& path, const std::string& name, Snapshot& snapshot) {
    std::optional<train::RunStatus> status = status_or_cause(path);
    if (!status) {
        followed_.erase(path);
        return false;
    }
    const std::string metrics = train::metrics_path(path);
    FollowedRun& followed = followed_.try_emplace(path, MetricsHistory(metrics, validations_)).first->second;
    RunView run = {.name = name, .status = std::move(*status)};
    read_if_present(train::settings_path(path), snapshot,
                    [&](const fs::path& /*file*/) { run.settings = train::read_settings(path); });
    bool has_grown = false;
    read_if_present(metrics, snapshot, [&](const fs::path& /*file*/) {
        has_grown = followed.history.refresh();
        run.curves = followed.history.curves();
        if (const uint64_t lines = followed.history.damaged_lines(); lines > 0) {
            throw Error("{}: ignored {}", metrics, format_count(lines, "damaged line"));
        }
    });
    if (!run.status.validation_loss && !run.curves.validation_loss.points().empty()) {
        run.status.validation_loss = run.curves.validation_loss.points().back().value;
    }

    // On a shared disk, the socket of another machine's trainer looks like that of a dead one.
    const bool is_killed = run.status.phase == train::RunPhase::killed;
    if (std::exchange(followed.was_killed, is_killed) && has_grown) {
        followed.since_unexplained_growth.emplace();
    }
    if (!is_killed) {
        followed.since_unexplained_growth.reset();
    }
    if (followed.since_unexplained_growth &&
        followed.since_unexplained_growth->seconds() < kDistantTrainerSeconds) {
        run.status.phase = train::RunPhase::training;
        run.status.detail = "by its metrics; no trainer answers on this machine";
    }
    snapshot.runs.push_back(std::move(run));
    return true;
}

}  // namespace plyline::monitor
