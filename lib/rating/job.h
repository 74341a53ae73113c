// One run of ordo-rank: games and side files in, reports out.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/log.h"
#include "rating/ranking.h"
#include "rating/read_results.h"
#include "rating/run_list.h"
#include "rating/table.h"

namespace plyline::rating {

// Where each report goes, if it is wanted. "-" is standard output.
struct ReportPaths {
    std::optional<std::string> table;
    std::optional<std::string> csv;
    std::optional<std::string> json;
    std::optional<std::string> picks;  // The answers to the queries, a name a line.
    std::optional<std::string> head_to_head;
    std::optional<std::string> error_matrix;
    std::optional<std::string> superiority_matrix;
    std::optional<std::string> groups;
    bool has_elostat = false;
};

struct Queries {
    bool wants_best = false;
    std::optional<size_t> next_count;
    std::vector<std::string> excepted;
    double next_errors = 1;  // How many errors are added to a rating to order the next.
};

struct Job {
    std::vector<std::string> inputs;
    std::vector<std::string> side_files;  // The other files that are read, which no report may replace.
    GameSelection selection;
    // These name players, so they join `ranking` once the games are read.
    std::optional<std::string> anchor_name;
    std::optional<std::string> fixed_anchors_path;
    std::optional<std::string> loose_anchors_path;
    std::optional<std::string> relations_path;
    RankingSettings ranking;
    Visibility visibility;
    TableLayout layout;
    Queries queries;
    std::vector<ListedRun> runs;  // If there are any, the table and the JSON compare their settings.
    ReportPaths paths;
    bool logs_times = false;
    // Throws if a report may not be written there.
    std::function<void(const std::string& path)> check_output = [](const std::string& /*path*/) {};
};

// The groups are written even if the players then cannot be rated. No other file is replaced unless all are
// ready.
void run_job(const Job& job, Log& log);

}  // namespace plyline::rating
