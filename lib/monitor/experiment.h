// One run or tune, a folder of them or an easy-train experiment, as its files and trainers show it. It only
// reads.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/stopwatch.h"
#include "monitor/metrics_history.h"
#include "monitor/ranking_file.h"
#include "monitor/round_file.h"
#include "monitor/tune_view.h"
#include "train/run/run_status.h"
#include "train/run/settings_record.h"

namespace plyline::monitor {

struct RunView {
    std::string name;
    train::RunStatus status;
    train::SettingsRecord settings;
    RunCurves curves;
};

// Its text is as users wrote it: whoever shows it makes it safe.
struct Snapshot {
    std::string folder;
    bool is_one_run = false;
    std::vector<RunView> runs;  // run_2 comes before run_10.
    std::vector<TuneView> tunes;
    std::string stage;
    std::vector<RankedPlayer> ranking;
    std::vector<RoundScore> round;
    std::vector<std::string> problems;  // What could not be read.

    bool is_empty() const {
        return runs.empty() && tunes.empty() && stage.empty() && ranking.empty() && round.empty();
    }

    // Throws Error if it is empty.
    void check_has_content() const;
};

class Experiment {
public:
    // Throws Error unless it is a folder.
    Experiment(const std::string& folder, Validations validations);

    // A file that cannot be read becomes one of the problems.
    Snapshot look();

private:
    struct FollowedRun {
        MetricsHistory history;
        bool was_killed = false;
        std::optional<Stopwatch> since_unexplained_growth;
    };

    // What a file gave, until it changes.
    template <typename Value>
    struct Cached {
        Value value;
        std::pair<std::filesystem::file_time_type, uintmax_t> stamp;

        const Value& get(const std::filesystem::path& path, const auto& read) {
            std::error_code ignored;
            if (const std::pair now = {last_write_time(path, ignored), file_size(path, ignored)};
                now != stamp) {
                value = read();
                stamp = now;
            }
            return value;
        }
    };

    void look_at_runs(const std::filesystem::path& root, Snapshot& snapshot);
    bool look_at_run(const std::filesystem::path& path, const std::string& name, Snapshot& snapshot);

    std::string folder_;
    Validations validations_;
    std::map<std::string, FollowedRun> followed_;
    Cached<std::vector<RankedPlayer>> ranking_;
    Cached<std::vector<RoundScore>> round_;
};

}  // namespace plyline::monitor
