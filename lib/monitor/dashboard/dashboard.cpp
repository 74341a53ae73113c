#include "monitor/dashboard/dashboard.h"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>
#include <ftxui/screen/string.hpp>

#include "core/numbers.h"
#include "monitor/dashboard/grid.h"
#include "monitor/dashboard/panel.h"
#include "monitor/dashboard/plot.h"
#include "monitor/dashboard/tune_panels.h"
#include "train/net_catalogue.h"

namespace plyline::monitor {
namespace {

using namespace ftxui;
using ColumnKind = GridColumn::Kind;
using train::RunPhase;

constexpr int kLeastWidthForRanking = 64;

int count_of(const auto& items) {
    return static_cast<int>(items.size());
}

std::string figure_text(std::optional<double> figure, fmt::format_string<double> format) {
    return figure ? fmt::format(format, double{*figure}) : "-";
}

std::string percent_text(std::optional<double> share) {
    return share ? fmt::format("{:.0f}%", std::floor(100 * *share + 1e-9)) : "-";
}

Element load_gauge(const std::string& name, std::optional<double> share, std::optional<uint64_t> used,
                   std::optional<uint64_t> total) {
    constexpr double kGibibyte = 1 << 30;
    const std::string memory = used && total
                                   ? fmt::format("{:.1f}/{:.0f} GiB", static_cast<double>(*used) / kGibibyte,
                                                 static_cast<double>(*total) / kGibibyte)
                                   : "-";
    return hbox({text("  " + name + " ") | dim, bar(share.value_or(0), 8, color(Color::Green)),
                 text(fmt::format(" {:>4}", percent_text(share))), text("  memory ") | dim,
                 text(memory + " ")});
}

Elements header_lines(const View& view, int width) {
    constexpr int kGaugeColumns = 40;
    const MachineLoad& load = view.load;
    const Element processors = load_gauge("CPU", load.busy_share, load.used_bytes, load.total_bytes);
    processors->ComputeRequirement();
    const std::string name = width < kLeastWidthForRanking ? "" : " run-watch ";
    const int room = width - processors->requirement().min_x - count_of(name) - 1;
    Elements lines = {hbox({text(name) | bold | inverted, text(" " + fitted(view.snapshot.folder, room)),
                            filler(), processors})};
    const size_t across = std::max(1, width / kGaugeColumns);
    for (size_t first = 0; first < load.gpus.size(); first += across) {
        Elements gauges = {filler()};
        for (const GpuLoad& gpu :
             std::span(load.gpus).subspan(first, std::min(across, load.gpus.size() - first))) {
            gauges.push_back(
                load_gauge(fmt::format("GPU{}", gpu.index), gpu.busy_share, gpu.used_bytes, gpu.total_bytes));
        }
        lines.push_back(hbox(std::move(gauges)));
    }
    return lines;
}

Decorator phase_style(RunPhase phase) {
    switch (phase) {
        case RunPhase::training:
            return color(Color::Green);
        case RunPhase::finished:
            return nothing;
        case RunPhase::unreachable:
        case RunPhase::failed:
        case RunPhase::killed:
            return color(Color::Red) | bold;
        default:
            return color(Color::Yellow);
    }
}

GridRow run_row(const RunView& run, size_t place, bool is_marked) {
    const train::RunStatus& status = run.status;
    const Decorator own = color(run_colour(place));
    const bool has_speed = status.phase == RunPhase::training && status.samples_per_second > 0;
    const bool has_slow_stage = has_speed || status.phase == RunPhase::waiting;
    return {{run.name, is_marked ? own | inverted : own},
            {std::string(phase_name(status.phase)), phase_style(status.phase)},
            {"", own, status.progress().value_or(0)},
            {percent_text(status.progress())},
            {fmt::format("{:.1f}", status.epoch())},
            {status.passes ? short_number(*status.passes, 3) : "-"},
            {figure_text(status.loss, "{:#.4g}")},
            {figure_text(status.validation_loss, "{:#.4g}")},
            {has_speed ? short_number(status.samples_per_second, 3) + "/s" : "-"},
            {status.seconds_left() ? format_duration(*status.seconds_left()) : "-"},
            {has_slow_stage ? std::string(status.slow_stage()) : "-"}};
}

Element run_details(const View& view, const RunView& run, int width) {
    const train::RunStatus& status = run.status;
    if (status.phase == RunPhase::failed || status.phase == RunPhase::unreachable) {
        return text(fitted(status.detail, width)) | color(Color::Red);
    }
    std::vector<std::string> facts = {train::short_net_name(status.net),
                                      "step " + format_count(status.done.steps)};
    if (status.stage.number > 0) {
        facts.push_back(status.stage.label());
    }
    if (status.learning_rate) {
        facts.push_back(fmt::format("lr {:.3g}", *status.learning_rate));
    }
    if (const ProcessLoad* load = view.load_of(run)) {
        facts.push_back(fmt::format("CPU {}", percent_text(load->busy_cores)));
        facts.push_back(format_bytes(load->resident_bytes));
    }
    facts.push_back(status.saved_step ? "saved at " + format_count(*status.saved_step) : "not saved");
    facts.push_back("trained for " + format_duration(status.seconds));
    const auto line = [&] { return fmt::format("{}", fmt::join(facts, " · ")); };
    while (facts.size() > 1 && string_width(line()) > width) {
        facts.pop_back();
    }
    return text(fitted(line(), width)) | dim;
}

Elements runs_lines(const View& view, size_t selected, size_t most, int width) {
    const std::vector<RunView>& runs = view.snapshot.runs;
    if (runs.empty()) {
        return {text("no run yet") | dim};
    }
    const std::vector<GridColumn> columns = {{"run", ColumnKind::name},
                                             {"state", ColumnKind::word},
                                             {"", ColumnKind::bar, 5},
                                             {"done"},
                                             {"epoch", ColumnKind::number, 2},
                                             {"passes", ColumnKind::number, 2},
                                             {"loss"},
                                             {"valid.", ColumnKind::number, 4},
                                             {"samples", ColumnKind::number, 1},
                                             {"ETA", ColumnKind::number, 1},
                                             {"slow", ColumnKind::word, 3}};
    std::vector<GridRow> rows;
    const size_t first = selected < most ? 0 : selected + 1 - most;
    for (size_t place = first; place < std::min(runs.size(), first + most); ++place) {
        rows.push_back(run_row(runs[place], place, place == selected && runs.size() > 1));
    }
    Elements lines = grid_lines(columns, rows, width);
    lines.push_back(run_details(view, runs[selected], width));
    return lines;
}

Elements tester_lines(const Snapshot& snapshot, size_t most, int width) {
    Elements lines;
    if (!snapshot.stage.empty()) {
        lines.push_back(text(fitted(snapshot.stage, width)));
    }
    std::vector<GridRow> rows;
    for (const RoundScore& score : std::span(snapshot.round).first(std::min(most, snapshot.round.size()))) {
        rows.push_back({{score.player},
                        {"against " + score.opponent, dim},
                        {"", color(score.wins >= score.losses ? Color::Green : Color::Red),
                         score.estimate.score.value_or(0)},
                        {percent_text(score.estimate.score)},
                        {score_text(score)},
                        {"Elo " + elo_text(score)}});
    }
    const Elements scores =
        grid_lines({{"", ColumnKind::name}, {"", ColumnKind::word, 1}, {"", ColumnKind::bar, 2}, {}, {}, {}},
                   rows, width);
    lines.insert(lines.end(), scores.begin() + 1, scores.end());
    return lines;
}

Element ranking_panel(const Snapshot& snapshot, size_t first, int width, int height) {
    const size_t most = std::max(0, height - kPanelRows - 1);
    const size_t players = snapshot.ranking.size();
    first = std::min(first, players - std::min(players, most));
    std::vector<GridRow> rows;
    for (size_t rank = first; rank < std::min(players, first + most); ++rank) {
        const RankedPlayer& player = snapshot.ranking[rank];
        const auto run = std::ranges::find(snapshot.runs, player.run, &RunView::name);
        rows.push_back({{std::to_string(rank + 1), dim},
                        {player.epoch ? player.run : player.name,
                         run == snapshot.runs.end() ? Decorator(nothing)
                                                    : color(run_colour(run - snapshot.runs.begin()))},
                        {player.epoch ? short_number(*player.epoch) : ""},
                        {rating_text(player), bold},
                        {figure_text(player.error, "{:.1f}")},
                        {format_count(player.games)}});
    }
    const std::vector<GridColumn> columns = {{"#"}, {"run", ColumnKind::name},       {"epoch"}, {"Elo"},
                                             {"±"}, {"games", ColumnKind::number, 1}};
    return panel(rows.size() < players ? fmt::format("Ranking of {}", players) : "Ranking",
                 vbox(grid_lines(columns, rows, width - kPanelColumns)), width, height);
}

// The chosen chart, and where there is room another: Elo, or else the next that has anything to show.
Element charts_column(const Snapshot& snapshot, const Selection& selection, int width, int height) {
    const Chart chosen = make_chart(kChartKinds.at(selection.chart), {&snapshot, 1});
    for (const ChartKind kind :
         {ChartKind::elo, ChartKind::validation_loss, ChartKind::loss, ChartKind::speed}) {
        const Chart other = make_chart(kind, {&snapshot, 1});
        if (height >= 2 * kLeastChartRows && kind != chosen.kind && !other.series.empty()) {
            return vbox({chart_panel(chosen, selection.run, width, height - height / 2),
                         chart_panel(other, selection.run, width, height / 2)});
        }
    }
    return chart_panel(chosen, selection.run, width, height);
}

Element middle_panels(const Snapshot& snapshot, const Selection& selection, int width, int height) {
    if (height <= kPanelRows + 1) {
        return filler();
    }
    if (snapshot.ranking.empty()) {
        return charts_column(snapshot, selection, width, height);
    }
    if (width < kLeastWidthForRanking) {
        return ranking_panel(snapshot, selection.first_rank, width, height);
    }
    const int ranking_width = std::clamp(width / 3, 35, 56);
    return hbox({charts_column(snapshot, selection, width - ranking_width, height),
                 ranking_panel(snapshot, selection.first_rank, ranking_width, height)});
}

Element footer_line(const Snapshot& snapshot, bool shows_tune, int width) {
    if (!snapshot.problems.empty()) {
        return text(" " + fitted(snapshot.problems.front(), width - 1)) | color(Color::Red);
    }
    Elements parts;
    const auto add_keys = [&](const std::string& keys, const std::string& effect) {
        width -= string_width(keys + effect) + 3;
        if (width >= 0) {
            parts.push_back(text(" " + keys) | bold);
            parts.push_back(text(" " + effect + " ") | dim);
        }
    };
    add_keys("q", "quit");
    add_keys("↑↓", snapshot.tunes.empty() ? "run" : "run or tune");
    add_keys("←→", shows_tune ? "parameter" : "chart");
    if (shows_tune || !snapshot.ranking.empty()) {
        add_keys("PgUp PgDn", shows_tune ? "five parameters" : "ranking");
    }
    return hbox(std::move(parts));
}

}  // namespace

const TuneView* selected_tune(const Snapshot& snapshot, const Selection& selection) {
    if (snapshot.tunes.empty() || selection.run < snapshot.runs.size()) {
        return nullptr;
    }
    return &snapshot.tunes[std::min(selection.run - snapshot.runs.size(), snapshot.tunes.size() - 1)];
}

Element dashboard(const View& view, const Selection& selection, int width, int height) {
    const Snapshot& snapshot = view.snapshot;
    const int inner_width = width - kPanelColumns;
    const size_t most_rows = std::max(1, height / 6);
    const size_t selected = std::min(selection.run, std::max<size_t>(snapshot.runs.size(), 1) - 1);

    Elements parts = header_lines(view, width);
    if (const TuneView* tune = selected_tune(snapshot, selection)) {
        const size_t parameter = std::min(selection.parameter, tune->state.values.size() - 1);
        parts.push_back(tune_panels(*tune, parameter, width, height - count_of(parts) - 1));
        parts.push_back(footer_line(snapshot, true, width));
        return vbox(std::move(parts));
    }
    const Elements runs = runs_lines(view, selected, most_rows, inner_width);
    const Elements tester = tester_lines(snapshot, most_rows, inner_width);
    const int spare_rows = height - count_of(parts) - count_of(runs) - kPanelRows -
                           (tester.empty() ? 0 : count_of(tester) + kPanelRows) - 1;
    const bool hides_runs = snapshot.runs.size() > most_rows;
    parts.push_back(panel_of_lines(
        hides_runs ? fmt::format("Run {} of {}", selected + 1, snapshot.runs.size()) : "Runs", runs, width));
    parts.push_back(middle_panels(snapshot, selection, width, spare_rows));
    if (!tester.empty() && spare_rows >= 0) {
        parts.push_back(panel_of_lines("Tester", tester, width));
    }
    parts.push_back(footer_line(snapshot, false, width));
    return vbox(std::move(parts));
}

}  // namespace plyline::monitor
