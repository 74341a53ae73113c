#include "monitor/html_report.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/collect.h"
#include "core/numbers.h"
#include "core/version.h"
#include "monitor/svg_chart.h"
#include "train/net_catalogue.h"

namespace plyline::monitor {
namespace {

constexpr std::string_view kPageHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2330; --faint: #667085; --rule: #e3e6ec }
@media (prefers-color-scheme: dark) {
  :root { --page: #12151b; --card: #1b2029; --ink: #e4e8ef; --faint: #98a2b3; --rule: #2e3542 }
}
body { max-width: 1160px; margin: 0 auto; padding: 20px 24px; background: var(--page); color: var(--ink);
  font: 14px/1.45 system-ui, sans-serif }
h1 { margin: 0; font-size: 22px; overflow-wrap: anywhere }
h2 { margin: 0 0 8px; font-size: 14px }
p, small, summary, footer { color: var(--faint); font-weight: normal; overflow-wrap: anywhere }
p { margin: 2px 0 14px }
section { margin-bottom: 14px; padding: 12px 16px; overflow-x: auto; background: var(--card);
  border: 1px solid var(--rule); border-radius: 8px }
section p { margin: 8px 0 0 }
summary { padding: 6px 0; cursor: pointer }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)); gap: 0 14px }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 4px 8px; text-align: right; white-space: nowrap }
th { color: var(--faint); font-size: 12px; font-weight: normal }
td { border-top: 1px solid var(--rule) }
.runs tr > :nth-child(-n+3), .ranking tr > :nth-child(2), .settings tr > *, .tune tr > :first-child { text-align: left }
.ranking tr > :first-child { width: 2em }
i { display: inline-block; width: 10px; height: 10px; margin-right: 7px; border-radius: 50%; background: currentColor }
i.dashed { border-radius: 0 }
.failed, .killed, .unreachable, .problem { color: #d92d20 }
svg { display: block; width: 100% }
text { fill: var(--faint); font-size: 11px }
.grid { stroke: var(--rule) }
.frame, .zero { stroke: var(--faint) }
.zero { stroke-dasharray: 4 3 }
polyline { fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linejoin: round }
.dashed polyline { stroke-dasharray: 5 3 }
.error { fill: none; stroke: currentColor; opacity: .6 }
circle { fill: currentColor; stroke: currentColor }
circle.bound { fill: var(--card) }
.c0 { color: #2f7ed8 } .c1 { color: #e8801a } .c2 { color: #1fa37a } .c3 { color: #d1497b }
.c4 { color: #8a63d2 } .c5 { color: #b39b12 } .c6 { color: #22a7c4 } .c7 { color: #8b7d72 }
</style>
)";

constexpr size_t kOpenRankingRows = 8;

struct ListedRun {
    const Snapshot* snapshot;
    const RunView* run;
    std::string label;  // As HTML, like the swatch.
    std::string swatch;
};

std::string swatch(size_t place) {
    return fmt::format(R"(<i class="{}"></i>)", colour_class(place));
}

std::vector<ListedRun> list_runs(std::span<const Snapshot> snapshots) {
    std::vector<ListedRun> runs;
    for (const Snapshot& snapshot : snapshots) {
        for (const RunView& run : snapshot.runs) {
            const std::string path = snapshot.is_one_run ? snapshot.folder : snapshot.folder + "/" + run.name;
            runs.push_back(
                {&snapshot, &run, html_text(snapshots.size() == 1 ? run.name : path), swatch(runs.size())});
        }
    }
    return runs;
}

// The cells are HTML already.
std::string table_row(std::string_view tag, const std::vector<std::string>& cells) {
    std::string row = "<tr>";
    for (const std::string& cell : cells) {
        row += fmt::format("<{0}>{1}</{0}>", tag, cell);
    }
    return row + "</tr>\n";
}

std::string figure_or_dash(std::optional<double> figure, fmt::format_string<double> format) {
    return figure ? fmt::format(format, double{*figure}) : "–";
}

std::string best_cell(const train::RunStatus& status) {
    return figure_or_dash(status.best_validation_loss, "{:#.5g}") +
           (status.best_step ? fmt::format(" <small>step {}</small>", format_count(*status.best_step)) : "");
}

std::string runs_section(const std::vector<ListedRun>& runs) {
    std::string rows = table_row("th", {"Run", "Net", "State", "Step", "Epoch", "Passes", "Loss",
                                        "Validation loss", "Best", "Samples/s", "Slow stage", "Time"});
    std::string remarks;
    for (const ListedRun& listed : runs) {
        const train::RunStatus& status = listed.run->status;
        std::string state = fmt::format(R"(<span class="{0}">{0}</span>)", phase_name(status.phase));
        if (status.stage.number > 0) {
            state += fmt::format(" <small>{}</small>", html_text(status.stage.label()));
        }
        if (status.progress() && status.phase != train::RunPhase::finished) {
            state += fmt::format(" <small>{:.0f}%</small>", std::floor(100 * *status.progress()));
        }
        const double mean_speed =
            status.seconds > 0 ? static_cast<double>(status.done.samples) / status.seconds : 0;
        rows += table_row(
            "td",
            {listed.swatch + listed.label, html_text(train::short_net_name(status.net)), state,
             format_count(status.done.steps), short_number(status.epoch(), 4),
             status.passes ? short_number(*status.passes, 3) : "–", figure_or_dash(status.loss, "{:#.5g}"),
             figure_or_dash(status.validation_loss, "{:#.5g}"), best_cell(status),
             short_number(mean_speed, 3), std::string(status.slow_stage()), format_duration(status.seconds)});
        if (status.phase == train::RunPhase::failed || status.phase == train::RunPhase::unreachable) {
            remarks +=
                fmt::format("<p class=\"problem\">{}: {}</p>\n", listed.label, html_text(status.detail));
        }
    }
    return fmt::format("<section><table class=\"runs\">\n{}</table>{}</section>\n", rows, remarks);
}

std::string chart_section(const Chart& chart) {
    return fmt::format("<section><h2>{}{}</h2>\n{}</section>\n", html_text(chart.title),
                       chart.y.is_logarithmic() ? " <small>log scale</small>" : "", svg_chart(chart));
}

std::string charts_section(std::span<const Snapshot> snapshots) {
    std::string html;
    for (const ChartKind kind : kChartKinds) {
        const Chart chart = make_chart(kind, snapshots);
        if (!chart.series.empty()) {
            html += chart_section(chart);
        }
    }
    return html;
}

std::string ranking_section(const Snapshot& snapshot, const std::vector<ListedRun>& runs, bool names_folder) {
    const std::string heading = table_row("th", {"#", "Player", "Elo", "Error", "Games", "Score"});
    std::string best;
    std::string rest;
    for (size_t rank = 0; rank < snapshot.ranking.size(); ++rank) {
        const RankedPlayer& player = snapshot.ranking[rank];
        const auto owner = std::ranges::find_if(runs, [&](const ListedRun& listed) {
            return listed.snapshot == &snapshot && listed.run->name == player.run;
        });
        (rank < kOpenRankingRows ? best : rest) +=
            table_row("td", {std::to_string(rank + 1),
                             (owner == runs.end() ? "" : owner->swatch) + html_text(player.name),
                             html_text(rating_text(player)), figure_or_dash(player.error, "± {:.1f}"),
                             format_count(player.games), figure_or_dash(player.percent, "{:.0f}%")});
    }
    if (!rest.empty()) {
        rest = fmt::format(
            "<details><summary>{} more</summary><table class=\"ranking\">\n{}{}</table></details>",
            snapshot.ranking.size() - kOpenRankingRows, heading, rest);
    }
    return fmt::format(
        "<section><h2>Ranking <small>{}</small></h2><table class=\"ranking\">\n{}{}</table>{}</section>\n",
        names_folder ? html_text(snapshot.folder) : "", heading, best, rest);
}

// Those in which the runs differ stand open, and the others are folded away.
std::string settings_section(const std::vector<ListedRun>& runs) {
    std::set<std::string> names;
    std::vector<std::string> heading = {""};
    for (const ListedRun& listed : runs) {
        heading.push_back(listed.swatch + listed.label);
        for (const auto& [name, unused] : listed.run->settings) {
            names.insert(name);
        }
    }
    std::string differing;
    std::string shared;
    for (const std::string& name : names) {
        std::vector<std::string> cells = {html_text("--" + name)};
        for (const ListedRun& listed : runs) {
            const train::SettingsRecord& settings = listed.run->settings;
            cells.push_back(settings.contains(name) ? html_text(settings.at(name)) : "–");
        }
        if (std::equal(cells.begin() + 2, cells.end(), cells.begin() + 1)) {
            shared += table_row("td", {cells[0], cells[1]});
        } else {
            differing += table_row("td", cells);
        }
    }
    if (!differing.empty()) {
        differing =
            fmt::format("<table class=\"settings\">\n{}{}</table>", table_row("th", heading), differing);
    }
    return fmt::format(
        "<section><h2>Settings</h2>{}<details><summary>{}</summary><table "
        "class=\"settings\">\n{}</table></details>"
        "</section>\n",
        differing, runs.size() == 1 ? "All of them" : "Those that the runs share", shared);
}

std::string tune_sections(const TuneView& tune, const std::string& label) {
    const std::vector<tune::Parameter>& parameters = tune.state.settings.parameters;
    std::string rows =
        table_row("th", {"Parameter", "Min", "Max", "c_end", "Start", "Value", "Moved, in c_end"});
    std::string charts = chart_section(make_moves_chart(tune));
    for (size_t index = 0; index < parameters.size(); ++index) {
        const tune::Parameter& parameter = parameters[index];
        const double value = tune.state.values[index];
        rows += table_row("td", {swatch(index) + html_text(parameter.name), parameter_figure(parameter.min),
                                 parameter_figure(parameter.max), parameter_figure(parameter.c_end),
                                 parameter_figure(parameter.start), parameter_figure(value),
                                 fmt::format("{:+.2f}", moved_in_c_end(parameter, value))});
        charts += chart_section(make_parameter_chart(tune, index));
    }
    return fmt::format(
        "<section><h2>Tune {} <small>{}</small></h2><table class=\"tune\">\n{}</table></section>\n"
        "<div class=\"charts\">\n{}</div>\n",
        html_text(label), tune.summary(), rows, charts);
}

std::string summary_line(std::span<const Snapshot> snapshots, size_t runs) {
    const size_t tunes = sum_of(snapshots, [](const Snapshot& snapshot) { return snapshot.tunes.size(); });
    std::string line = runs > 0 || tunes == 0 ? format_count(runs, "run") : "";
    if (tunes > 0) {
        line += (line.empty() ? "" : " · ") + format_count(tunes, "tune");
    }
    for (const Snapshot& snapshot : snapshots) {
        const auto best = std::ranges::find_if(
            snapshot.ranking, [](const RankedPlayer& player) { return player.epoch.has_value(); });
        if (best != snapshot.ranking.end() && snapshots.size() == 1) {
            line += fmt::format(" · top net {} at {}{} Elo", best->name, rating_text(*best),
                                best->error ? fmt::format(" ± {:.1f}", *best->error) : "");
        }
    }
    return html_text(line);
}

}  // namespace

std::string html_report(const std::string& title, std::span<const Snapshot> snapshots) {
    const std::vector<ListedRun> runs = list_runs(snapshots);
    std::string html = fmt::format("{0}<title>{1}</title>\n<h1>{1}</h1>\n<p>{2}</p>\n", kPageHead,
                                   html_text(title), summary_line(snapshots, runs.size()));
    std::string rankings;
    for (const Snapshot& snapshot : snapshots) {
        for (const std::string& problem : snapshot.problems) {
            html += fmt::format("<p class=\"problem\">{}</p>\n", html_text(problem));
        }
        if (!snapshot.ranking.empty()) {
            rankings += ranking_section(snapshot, runs, snapshots.size() > 1);
        }
    }
    html += runs.empty() ? "" : runs_section(runs);
    html += fmt::format("<div class=\"charts\">\n{}{}</div>\n", charts_section(snapshots), rankings);
    html += runs.empty() ? "" : settings_section(runs);
    for (const Snapshot& snapshot : snapshots) {
        for (const TuneView& tune : snapshot.tunes) {
            html += tune_sections(tune, snapshots.size() == 1
                                            ? tune.name
                                            : fmt::format("{} in {}", tune.name, snapshot.folder));
        }
    }
    return html + fmt::format("<footer>Written by run-report of plyline {}.</footer>\n</html>\n", version());
}

}  // namespace plyline::monitor
