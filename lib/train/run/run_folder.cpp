#include "train/run/run_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "core/aside.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/file_system.h"
#include "core/input_file.h"
#include "core/json_input.h"
#include "core/json_output.h"
#include "core/numbers.h"
#include "core/output_file.h"
#include "stream/channel.h"
#include "train/run/metrics_file.h"
#include "train/run/run_checkpoints.h"

namespace plyline::train {
namespace {

// A trainer that was just killed holds its lock until the system has taken back its memory.
constexpr double kLockPatienceSeconds = 1;

constexpr uint64_t kDivergedVersion = 1;

// It tells a run that was killed before its first save from one whose checkpoints have gone.
constexpr std::string_view kUnsavedName = "unsaved";

void remove_if_present(const std::string& path) {
    if (unlink(path.c_str()) != 0 && errno != ENOENT) {
        throw_system_error(path, "cannot remove");
    }
}

bool is_unlinked(const Descriptor& file) {
    struct stat status = {};
    return fstat(file.get(), &status) == 0 && status.st_nlink == 0;
}

// A killed trainer's, which would stay for good in a run that is finished or no longer listens.
void remove_leftovers(const std::string& run) {
    remove_abandoned_asides(run);
    remove_abandoned_asides(checkpoint_folder(run));
    remove_abandoned_asides(best_folder(run));
    if (const stream::RunAddress streams(run); std::filesystem::is_socket(streams.path())) {
        remove_if_present(streams.path());
    }
}

}  // namespace

RunFolder::RunFolder(std::string path) : path_(std::move(path)) {
    check_is_ours();
    take_lock();
    folder_ = open_path(path_, O_PATH);
    remove_leftovers(path_);
}

RunFolder::~RunFolder() {
    if (is_new_ && !path_exists(settings_path(path_))) {
        unlink(file("lock").c_str());
        rmdir(path_.c_str());
    }
}

std::string RunFolder::file(std::string_view name) const {
    return std::filesystem::path(path_) / name;
}

void RunFolder::check_is_ours() const {
    // In this order, since a trainer that is starting now writes its settings before its metrics.
    const bool has_files = path_exists(metrics_path(path_)) || path_exists(settings_path(path_));
    if (!is_settings_file(settings_path(path_)) && has_files && checkpoint_steps(path_).empty()) {
        throw Error("{}: not a run, and a run would replace the settings or metrics.jsonl there", path_);
    }
}

void RunFolder::take_lock() {
    const std::string lock_path = file("lock");
    // The lock file of a failed start is removed by its holder, and a lock on that would keep nobody out.
    while (!lock_ || is_unlinked(lock_)) {
        is_new_ = make_folder(path_) || is_new_;
        lock_ = open_path(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR);
        if (!lock_within(lock_.get(), kLockPatienceSeconds, lock_path)) {
            throw Error("{}: another train-step is already training this run", path_);
        }
    }
}

void RunFolder::check_is_in_place() const {
    struct stat ours = {};
    struct stat there = {};
    if (stat(path_.c_str(), &there) != 0 && errno != ENOENT) {
        throw_system_error(path_, "cannot reach the run's folder");
    }
    if (fstat(folder_.get(), &ours) != 0 || ours.st_dev != there.st_dev || ours.st_ino != there.st_ino) {
        throw Error("{}: the folder was removed or moved while it was trained in, so nothing more is saved",
                    path_);
    }
}

void RunFolder::begin(const std::string& settings_text, uint64_t resumed_step) {
    check_is_in_place();
    remove_if_present(outcome_path(path_));
    has_begun_ = true;
    write_whole_file(settings_path(path_), settings_text);
    remove_if_present(file("diverged"));
    make_folder(checkpoint_folder(path_));
    if (checkpoint_steps(path_).empty()) {
        write_whole_file(file(kUnsavedName), "");
    } else {
        remove_if_present(file(kUnsavedName));
    }
    set_aside_checkpoints(path_, resumed_step);
}

void RunFolder::end(const RunStatus& outcome) const {
    if (has_begun_) {
        check_is_in_place();
        write_whole_file(outcome_path(path_), status_json(outcome) + "\n");
    }
}

void RunFolder::check_has_no_history() const {
    const std::optional<Metrics> last = last_metrics(metrics_path(path_));
    if (!last || last->step == 0 || path_exists(file(kUnsavedName))) {
        return;
    }
    if (path_exists(outcome_path(path_)) && !status_from_files(path_).saved_step) {
        return;
    }
    throw Error(
        "{}: it has trained to step {}, but {} has no checkpoint; mount or restore it, or name another --run",
        path_, format_count(last->step), checkpoint_folder(path_));
}

void RunFolder::prune(size_t kept, const std::optional<BestWeights>& best,
                      std::span<const uint64_t> stage_ends) const {
    remove_if_present(file(kUnsavedName));
    const std::vector<uint64_t> steps = checkpoint_steps(path_);
    for (const uint64_t step : steps | std::views::drop(kept == 0 ? steps.size() : kept)) {
        if ((!best || step != best->step) && std::ranges::count(stage_ends, step) == 0) {
            remove_if_present(checkpoint_path(path_, step));
        }
    }
    for (const uint64_t step : best_steps(path_)) {
        if (!best || step != best->step) {
            remove_if_present(best_path(path_, step));
        }
    }
    rmdir(best_folder(path_).c_str());
}

void RunFolder::mark_diverged(const std::string& cause, const SettingsRecord& settings) const {
    check_is_in_place();
    const Json mark = {{"format_version", kDivergedVersion}, {"cause", cause}, {"settings", settings}};
    write_whole_file(file("diverged"), json_line(mark));
}

void RunFolder::check_not_diverged(const SettingsRecord& settings) const {
    constexpr uint64_t kLongestMark = uint64_t{1} << 20;
    const std::string path = file("diverged");
    if (!path_exists(path)) {
        return;
    }
    const std::vector<std::byte> bytes = read_whole_file(path, kLongestMark);
    try {
        const nlohmann::json mark = parse_json(as_text(bytes));
        if (const uint64_t version = json_count(mark.at("format_version")); version != kDivergedVersion) {
            throw Error("{}: has format {}, and this release reads {}; remove it to train on", path, version,
                        kDivergedVersion);
        }
        if (describe_changes(mark.at("settings").get<SettingsRecord>(), settings).empty()) {
            throw Error("{}: diverged with these settings: {}; change one, such as --lr, or remove {}", path_,
                        mark.at("cause").get<std::string>(), path);
        }
    } catch (const nlohmann::json::exception&) {
        throw Error("{}: damaged; remove it to train on", path);
    }
}

}  // namespace plyline::train
