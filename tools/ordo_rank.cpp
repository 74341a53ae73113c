// ordo-rank: ratings with error bars from PGN games.
#include "commands/ordo_rank.h"
#include "chess/pgn_files.h"

#include <unistd.h>

#include <algorithm>

#include "commands/commands.h"
#include "commands/output_kinds.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/file_system.h"
#include "core/ranged_number.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "rating/job.h"
#include "rating/model.h"
#include "train/run/run_state.h"

namespace plyline {
namespace {

using namespace rating;

constexpr double kMostPoints = 1e6;

void refuse_together(const Options& options, const std::string& one, const std::string& other) {
    if (options.given(one) && options.given(other)) {
        throw UsageError("--{} and --{} cannot be used together", one, other);
    }
}

std::vector<std::string> input_paths(const Options& options) {
    std::vector<std::string> paths = options.all_texts("pgn");
    paths.insert(paths.end(), options.operands().begin(), options.operands().end());
    for (const std::string& list : options.all_texts("pgn-list")) {
        for (const NameRow& row : read_names(list)) {
            paths.push_back(row.cells.front());
        }
    }
    if (paths.empty() && options.given("pgn-list")) {
        throw Error("{}: names no PGN file", *options.text("pgn-list"));
    }
    if (paths.empty() && isatty(STDIN_FILENO) != 0) {
        throw UsageError("name a PGN file, or - for standard input; see --help");
    }
    return paths.empty() ? std::vector<std::string>{"-"} : paths;
}

GameSelection game_selection(const Options& options) {
    refuse_together(options, "include", "exclude");
    GameSelection selection{.keeps_listed_only = options.given("include"),
                            .warns_of_absent_names = !options.is_on("no-warnings"),
                            .ignores_draws = options.is_on("ignore-draws"),
                            .rates_all_games = options.is_on("all-games")};
    if (const auto path = options.text("synonyms")) {
        selection.aliases = read_rows(*path);
    }
    if (const auto path = options.text(selection.keeps_listed_only ? "include" : "exclude")) {
        selection.listed = read_names(*path);
    }
    return selection;
}

// From --NAME-error and --NAME-auto. `unit` turns the flags' numbers into the model's.
SharedTerm shared_term(const Options& options, const std::string& name, double value, double unit) {
    constexpr double kLeastUncertainty = 1e-4;
    SharedTerm term{value * unit, options.is_on(name + "-auto")};
    if (const double uncertainty = options.real(name + "-error", 0, kMostPoints).value_or(0);
        uncertainty > 0) {
        refuse_together(options, name + "-error", name + "-auto");
        term.is_fitted = true;
        term.prior = Prior{term.value, std::max(uncertainty, kLeastUncertainty) * unit};
    }
    return term;
}

double scale_option(const Options& options) {
    return points_per_logit(options.real("scale", 0.01, kMostPoints).value_or(202));
}

RankingSettings ranking_settings(const Options& options) {
    constexpr uint64_t kSimulationsForQueries = 1000;
    refuse_together(options, "multi-anchors", "average");
    refuse_together(options, "multi-anchors", "anchor");
    refuse_together(options, "loose-anchors", "average");
    RankingSettings settings{.points_per_logit = scale_option(options),
                             .average = options.real("average", -kMostPoints, kMostPoints).value_or(2300),
                             .has_pool_relative_errors = options.is_on("pool-relative"),
                             .is_forced = options.is_on("force"),
                             .is_draw_rate_given = options.given("draw"),
                             .confidence = options.real("confidence", 50.001, 99.999).value_or(95) / 100};
    Assumptions& assumptions = settings.assumptions;
    assumptions.advantage =
        shared_term(options, "white", options.real("white", -kMostPoints, kMostPoints).value_or(0),
                    1 / settings.points_per_logit);
    assumptions.draw_rate = shared_term(options, "draw", options.real("draw", 0, 99.9).value_or(50), 0.01);
    assumptions.uses_likelihood = options.is_on("ML") || options.given("loose-anchors") ||
                                  options.given("relations") || assumptions.advantage.prior ||
                                  assumptions.draw_rate.prior;

    const bool has_query = options.is_on("best") || options.given("next") || options.given("runs");
    settings.simulations = {options.count("simulations").value_or(has_query ? kSimulationsForQueries : 0),
                            std::min(options.count("cpus", 1).value_or(available_cores()), available_cores()),
                            options.count("seed").value_or(kDefaultSeed)};
    if (settings.simulations.count < 2) {
        if (has_query || options.given("error-matrix") || options.given("cfs-matrix")) {
            throw UsageError("-e, -C, --best, --next and --runs need errors: give -s 2 or more");
        }
        settings.simulations.count = 0;
    }
    return settings;
}

std::vector<int> number_list(const Options& options, const std::string& name, const std::string& fallback,
                             int most) {
    std::vector<int> numbers;
    const std::string list = options.text(name).value_or(fallback);
    for (const std::string_view item : split(list, ',')) {
        const std::optional<int64_t> number = parse_in_range<int64_t>(item, 0, most);
        if (!number) {
            options.refuse(name, fmt::format("a list of numbers from 0 to {}, with commas", most));
        }
        numbers.push_back(static_cast<int>(*number));
    }
    return numbers;
}

TableLayout table_layout(const Options& options) {
    constexpr int kMostDecimals = 10;
    TableLayout layout;
    for (const int column :
         number_list(options, "columns", "0,1,2,3,4,5", static_cast<int>(layout.styles.size()) - 1)) {
        layout.columns.push_back(static_cast<Column>(column));
    }
    std::erase(layout.columns, Column::player);
    if (options.is_on("cfs-show") && std::ranges::count(layout.columns, Column::superiority) == 0) {
        layout.columns.push_back(Column::superiority);
    }
    const std::vector<int> decimals = number_list(options, "decimals", "1,0", kMostDecimals);
    if (decimals.size() > 2) {
        options.refuse("decimals", "one or two numbers");
    }
    layout.rating_decimals = decimals[0];
    layout.percent_decimals = decimals.size() > 1 ? decimals[1] : 1;
    if (const auto path = options.text("column-format")) {
        restyle_columns(layout.styles, read_rows(*path, "column,width,heading"));
    }
    return layout;
}

ReportPaths report_paths(const Options& options) {
    ReportPaths paths{.table = options.text("output"),
                      .csv = options.text("csv"),
                      .head_to_head = options.text("head2head"),
                      .error_matrix = options.text("error-matrix"),
                      .superiority_matrix = options.text("cfs-matrix"),
                      .groups = options.text("groups"),
                      .has_elostat = options.is_on("elostat")};
    const std::vector others = {paths.csv, paths.head_to_head, paths.error_matrix, paths.superiority_matrix};
    const bool is_groups_only =
        paths.groups && !paths.has_elostat &&
        std::ranges::none_of(others, [](const auto& path) { return path.has_value(); });
    if (options.is_on("json")) {
        paths.json = "-";
    } else if (options.is_on("best") || options.given("next")) {
        paths.picks = "-";
    } else if (!paths.table && !is_groups_only && std::ranges::count(others, "-") == 0) {
        paths.table = "-";
    }
    return paths;
}

// A run that failed has no checkpoint.
std::vector<ListedRun> listed_runs(const std::string& path) {
    std::vector<ListedRun> runs = read_run_list(path);
    for (ListedRun& run : runs) {
        if (!run.checkpoint || !path_exists(*run.checkpoint)) {
            continue;
        }
        if (const auto validation = train::read_run_state(train::Checkpoint(*run.checkpoint)).validation) {
            run.validation = {validation->set, validation->loss};
        }
    }
    return runs;
}

Job make_job(const Options& options, Log& log) {
    Job job{.selection = game_selection(options),
            .anchor_name = options.text("anchor"),
            .fixed_anchors_path = options.text("multi-anchors"),
            .loose_anchors_path = options.text("loose-anchors"),
            .relations_path = options.text("relations"),
            .ranking = ranking_settings(options),
            .visibility = {options.count("threshold").value_or(0), options.is_on("remove-older")},
            .layout = table_layout(options),
            .queries = {options.is_on("best"), options.count("next", 1), options.all_texts("except"),
                        options.real("explore", -kMostPoints, kMostPoints).value_or(1)},
            .paths = report_paths(options),
            .logs_times = options.is_on("timelog")};
    job.inputs = chess::with_pgn_of_folders(input_paths(options), log);
    job.check_output = [](const std::string& path) { check_may_replace(path, rating_report_kind()); };
    for (const char* name : {"multi-anchors", "loose-anchors", "relations", "synonyms", "include", "exclude",
                             "column-format", "pgn-list", "runs"}) {
        std::ranges::copy(options.all_texts(name), std::back_inserter(job.side_files));
    }
    if (const auto path = options.text("runs")) {
        refuse_together(options, "runs", "best");
        refuse_together(options, "runs", "next");
        job.runs = listed_runs(*path);
    }
    job.selection.finds_pairs =
        job.ranking.simulations.count > 0 && !options.is_on("no-pairs") && !job.selection.ignores_draws;
    if (job.anchor_name && job.loose_anchors_path) {
        log.warn("--anchor has no effect beside --loose-anchors");
        job.anchor_name.reset();
    }
    return job;
}

int run(std::span<const std::string> arguments, Log& log) {
    const Options options = parse_ordo_arguments(arguments);
    log.set_quiet(options.is_on("quiet"));
    if (options.is_on("silent")) {
        log.hide_progress();
    }
    if (answer_help_or_version(ordo_rank_command(), options)) {
        return 0;
    }
    if (options.is_on("license")) {
        print_output("ordo-rank is part of plyline, which is under the MIT licence.\n");
    } else if (options.is_on("table")) {
        print_output(format_expectancy_table(scale_option(options)));
    } else {
        run_job(make_job(options, log), log);
    }
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::raw_tool_main("ordo-rank", argc, argv, plyline::run);
}
