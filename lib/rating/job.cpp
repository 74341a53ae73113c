#include "rating/job.h"

#include <algorithm>
#include <functional>
#include <list>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/numbers.h"
#include "core/output_file.h"
#include "core/same_file.h"
#include "core/stopwatch.h"
#include "rating/anchors.h"
#include "rating/comparison_report.h"
#include "rating/group_report.h"
#include "rating/head_to_head.h"
#include "rating/json_report.h"
#include "rating/report_text.h"

namespace plyline::rating {
namespace {

RankingSettings with_players(const Job& job, const Results& results) {
    constexpr size_t kMostSimulatedRatings = 200'000'000;  // Each takes 12 bytes.
    const PlayerNames names(results.names, job.selection.aliases);
    RankingSettings settings = job.ranking;
    Assumptions& assumptions = settings.assumptions;
    if (job.anchor_name) {
        settings.anchor = names.find(*job.anchor_name, "--anchor");
    }
    if (job.fixed_anchors_path) {
        assumptions.fixed = read_fixed_anchors(*job.fixed_anchors_path, names, settings.points_per_logit);
    }
    if (job.loose_anchors_path) {
        assumptions.loose = read_loose_anchors(*job.loose_anchors_path, names, settings.points_per_logit);
    }
    if (job.relations_path) {
        assumptions.relations = read_relations(*job.relations_path, names, settings.points_per_logit);
    }
    if (const size_t most = kMostSimulatedRatings / results.names.size(); settings.simulations.count > most) {
        throw UsageError("-s: at most {} simulations of this many players fit in memory", format_count(most));
    }
    return settings;
}

// More games cannot move such a player. Others lack an error only by chance, as when every game was drawn.
bool is_held_in_place(Player player, const Standings& standings, const RankingSettings& settings) {
    return !standings.ranking.error(player) &&
           (player == settings.anchor ||
            std::ranges::count(settings.assumptions.anchored_players(), player) > 0);
}

Picks answer_queries(const Standings& standings, const RankingSettings& settings, const Job& job) {
    const PlayerNames names(standings.results.names, job.selection.aliases);
    std::vector<bool> is_excepted(standings.rows.size());
    for (const std::string& name : job.queries.excepted) {
        is_excepted[names.find(name, "--except")] = true;
    }
    Picks picks;
    if (job.queries.wants_best) {
        std::vector<const Standing*> rows = order_by_limit(standings, -1);
        std::erase_if(rows, [&](const Standing* row) { return is_excepted[row->player]; });
        if (rows.empty()) {
            throw Error("--best: every player is hidden or excepted");
        }
        picks.best = standings.name(*rows.front());
    }
    if (job.queries.next_count) {
        picks.next.emplace();
        for (const Standing* row : order_by_limit(standings, job.queries.next_errors)) {
            if (picks.next->size() < *job.queries.next_count && !is_excepted[row->player] &&
                !is_held_in_place(row->player, standings, settings)) {
                picks.next->push_back(standings.name(*row));
            }
        }
    }
    return picks;
}

std::string format_picks(const Picks& picks) {
    std::string text = picks.best ? printable(*picks.best) + "\n" : "";
    for (const std::string& name : picks.next.value_or(std::vector<std::string>())) {
        text += printable(name) + "\n";
    }
    return text;
}

// The files are opened first, so that a wrong path costs no time.
class Reports {
public:
    using Format = std::function<std::string()>;

    // `paths` collects the files of all the job's reports.
    Reports(const Job& job, std::set<std::string>& paths) : job_(job), paths_(paths) {}

    void add(const std::optional<std::string>& path, Format format) {
        if (path) {
            refuse_to_replace(job_.inputs, *path, "the games");
            refuse_to_replace(job_.side_files, *path, "an input");
            if (std::ranges::any_of(paths_,
                                    [&](const std::string& taken) { return name_one_file(*path, taken); })) {
                throw UsageError("{}: two reports cannot share a file", *path);
            }
            job_.check_output(*path);
            paths_.insert(*path);
            reports_.emplace_back(std::piecewise_construct, std::tuple(*path), std::tuple(std::move(format)));
        }
    }

    bool empty() const { return reports_.empty(); }

    void write() {
        for (auto& [file, format] : reports_) {
            file.write(format());
            file.flush();
        }
        for (auto& [file, format] : reports_) {
            file.commit();
        }
    }

private:
    const Job& job_;
    std::set<std::string>& paths_;
    std::list<std::pair<OutputFile, Format>> reports_;
};

}  // namespace

void run_job(const Job& job, Log& log) {
    const Stopwatch clock;
    const auto note_time = [&](std::string_view stage) {
        if (job.logs_times) {
            log.info("{:.3f}s: {}", clock.seconds(), stage);
        }
    };
    RankingSettings settings;
    Standings standings;
    Picks picks;
    std::optional<Comparison> comparison;
    const ReportPaths& paths = job.paths;
    const int decimals = job.layout.rating_decimals;
    std::set<std::string> taken_paths;
    Reports reports(job, taken_paths);
    reports.add(paths.csv, [&] { return format_csv(standings, job.layout); });
    reports.add(paths.head_to_head, [&] { return format_head_to_head(standings, decimals); });
    reports.add(paths.error_matrix, [&] { return format_error_matrix(standings); });
    reports.add(paths.superiority_matrix, [&] { return format_superiority_matrix(standings); });
    if (paths.has_elostat) {
        reports.add("rating.dat", [&] { return format_elostat_ratings(standings, decimals); });
        reports.add("programs.dat", [&] { return format_elostat_programs(standings, decimals); });
        reports.add("general.dat", [&] { return format_elostat_general(standings); });
    }
    reports.add(paths.table, [&] {
        return comparison ? format_comparison(*comparison) : format_table(standings, job.layout);
    });
    reports.add(paths.json, [&] {
        return comparison ? format_comparison_json(*comparison) : format_json(standings, settings, picks);
    });
    reports.add(paths.picks, [&] { return format_picks(picks); });

    Results results;
    Reports groups(job, taken_paths);
    groups.add(paths.groups, [&] { return format_groups(results); });
    results = read_results(job.inputs, job.selection, job.ranking.simulations.threads, log);
    note_time("read the games");
    groups.write();
    if (reports.empty()) {
        return;
    }
    settings = with_players(job, results);
    Ranking ranking = rank_players(results, settings, log);
    note_time("rated the players");
    standings = make_standings(std::move(results), std::move(ranking), settings.assumptions.relations,
                               job.visibility);
    picks = answer_queries(standings, settings, job);
    if (!job.runs.empty()) {
        comparison = compare_settings(job.runs, standings, settings.confidence);
    }
    reports.write();
    note_time("wrote the reports");
}

}  // namespace plyline::rating
