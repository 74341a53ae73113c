#include "tune/tune_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/aside.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/file_system.h"
#include "core/input_file.h"
#include "core/output_file.h"
#include "tune/tune_json.h"

namespace plyline::tune {
namespace {

constexpr std::string_view kStateName = "tune.json";
constexpr std::string_view kPathsName = "paths.json";
constexpr std::string_view kTunedName = "tuned.txt";
constexpr std::string_view kLockName = "tune.lock";
constexpr uint64_t kLargestTuneFile = uint64_t{256} << 20;

std::string file_in(const std::string& folder, std::string_view name) {
    return std::filesystem::path(folder) / name;
}

bool has_file(const std::string& folder, std::string_view name) {
    return path_exists(file_in(folder, name));
}

template <typename Parse>
auto parse_file(const std::string& path, const Parse& parse) {
    const std::vector<std::byte> bytes = read_whole_file(path, kLargestTuneFile);
    try {
        return parse(as_text(bytes));
    } catch (const Error& error) {
        throw Error("{}: {}", path, error.what());
    }
}

struct flock whole_file_lock() {
    return {.l_type = F_WRLCK, .l_whence = SEEK_SET};
}

}  // namespace

std::optional<TuneState> read_state(const std::string& folder) {
    if (!has_file(folder, kStateName)) {
        return std::nullopt;
    }
    return parse_file(file_in(folder, kStateName), parse_state);
}

Paths read_paths(const std::string& folder, const TuneState& state) {
    if (!has_file(folder, kPathsName)) {
        return {};
    }
    Paths paths = parse_file(file_in(folder, kPathsName),
                             [&](std::string_view text) { return parse_paths(text, state.values.size()); });
    // They are saved before the state, so they may be ahead of it.
    paths.points.erase(paths.points.upper_bound(state.iterations_done()), paths.points.end());
    return paths;
}

bool is_being_tuned(const std::string& folder) {
    const Descriptor file(open(file_in(folder, kLockName).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct flock lock = whole_file_lock();
    return file && fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

TuneFolder::TuneFolder(std::string path) : path_(std::move(path)) {
    // One that was killed a moment ago may still be letting go.
    constexpr double kSecondsToAwaitLock = 1;
    constexpr mode_t kAnyoneMayRead = 0644;
    for (const std::string_view name : {kPathsName, kTunedName}) {
        if (has_file(path_, name) && !has_file(path_, kStateName)) {
            throw UsageError("{}: it holds no tune, and one would replace its {}; name another --run", path_,
                             name);
        }
    }
    make_folder(path_);
    const std::string lock_path = file_in(path_, kLockName);
    lock_ = open_path(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW, kAnyoneMayRead);
    if (!lock_within(lock_.get(), kSecondsToAwaitLock, lock_path)) {
        throw Error("{}: another match-tune is running there", path_);
    }
    // A watcher can see this second kind of lock without taking it. On NFS the first is of that kind already.
    struct flock sign = whole_file_lock();
    fcntl(lock_.get(), F_OFD_SETLK, &sign);
    remove_abandoned_asides(path_);
}

void TuneFolder::save(const TuneState& state) const {
    write(kStateName, state_json(state));
}

void TuneFolder::save(const Paths& paths) const {
    write(kPathsName, paths_json(paths));
}

void TuneFolder::save_tuned_lines(const TuneState& state) const {
    std::vector<Parameter> parameters = state.settings.parameters;
    for (size_t index = 0; index < parameters.size(); ++index) {
        parameters[index].start = state.values[index];
    }
    write(kTunedName, parameter_lines(parameters));
}

// Another tune may have begun in the place of a folder that was moved away.
void TuneFolder::write(std::string_view name, std::string_view text) const {
    struct stat ours = {};
    struct stat there = {};
    if (fstat(lock_.get(), &ours) != 0 || stat(file_in(path_, kLockName).c_str(), &there) != 0 ||
        ours.st_ino != there.st_ino) {
        throw Error("{}: the folder or its {} was removed or moved, so nothing more is saved", path_,
                    kLockName);
    }
    write_whole_file(file_in(path_, name), text);
}

}  // namespace plyline::tune
