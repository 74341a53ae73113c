#include "monitor/chart.h"

#include <algorithm>
#include <cmath>

namespace plyline::monitor {
namespace {

// No real figure is beyond these, and arithmetic on ranges stays finite within them.
constexpr double kLargestFigure = 1e30;
constexpr double kSmallestFigure = 1e-30;

// A loss that falls further than this would leave its later course flat on an even scale.
constexpr double kLogarithmicRatio = 4;
constexpr double kHeadroom = 0.05;

double tamed(double figure) {
    return std::abs(figure) < kSmallestFigure ? 0 : std::clamp(figure, -kLargestFigure, kLargestFigure);
}

const Curve& curve_of(const RunCurves& curves, ChartKind kind) {
    switch (kind) {
        case ChartKind::validation_loss:
            return curves.validation_loss;
        case ChartKind::speed:
            return curves.speed;
        case ChartKind::learning_rate:
            return curves.learning_rate;
        default:
            return curves.loss;
    }
}

bool counts_epochs(std::span<const Snapshot> snapshots) {
    std::optional<uint64_t> epoch_size;
    bool has_an_epoch = false;
    for (const Snapshot& snapshot : snapshots) {
        for (const RunView& run : snapshot.runs) {
            if (epoch_size.value_or(run.status.epoch_size) != run.status.epoch_size) {
                return false;
            }
            epoch_size = run.status.epoch_size;
            has_an_epoch = has_an_epoch || run.status.epoch() >= 1;
        }
    }
    return has_an_epoch;
}

std::vector<ChartPoint> curve_points(const Curve& curve, uint64_t samples_per_unit) {
    std::vector<ChartPoint> points;
    for (const Curve::Point& point : curve.points()) {
        points.push_back({point.samples / static_cast<double>(samples_per_unit), tamed(point.value)});
    }
    return points;
}

std::vector<ChartPoint> elo_points(const Snapshot& snapshot, const RunView& run) {
    std::vector<ChartPoint> points;
    for (const RankedPlayer& player : snapshot.ranking) {
        if (player.epoch && player.run == run.name) {
            points.push_back({tamed(*player.epoch), tamed(player.rating), &player});
        }
    }
    std::ranges::sort(points, {}, &ChartPoint::x);
    return points;
}

void fit_axes(Chart& chart) {
    double right = 0;
    double low = kLargestFigure;
    double high = -kLargestFigure;
    for (const Series& series : chart.series) {
        for (const ChartPoint& point : series.points) {
            right = std::max(right, point.x);
            low = std::min(low, point.y - point.error());
            high = std::max(high, point.y + point.error());
        }
    }
    const bool is_loss = chart.kind == ChartKind::loss || chart.kind == ChartKind::validation_loss;
    chart.x = Axis(0, right > 0 ? right * (chart.kind == ChartKind::elo ? 1 + kHeadroom : 1) : 1);
    if (is_loss && low > 0 && high > kLogarithmicRatio * low) {
        const double margin = std::pow(high / low, kHeadroom);
        chart.y = Axis(low / margin, high * margin, true);
        return;
    }
    const bool is_parameter = chart.kind == ChartKind::parameter;
    if (!is_loss && !is_parameter) {
        low = std::min(low, 0.0);
        high = std::max(high, 0.0);
    }
    const double margin = (high - low) * kHeadroom;
    chart.y =
        Axis(low == 0 && chart.kind != ChartKind::elo && !is_parameter ? 0 : low - margin, high + margin);
}

Series path_series(const TuneView& tune, size_t index) {
    const uint64_t now = tune.state.iterations_done();
    Series series = {.run = index, .points = {{0, tamed(tune.state.settings.parameters[index].start)}}};
    for (const auto& [iterations_done, values] : tune.paths.points) {
        if (iterations_done < now) {
            series.points.push_back({static_cast<double>(iterations_done), tamed(values[index])});
        }
    }
    series.points.push_back({static_cast<double>(now), tamed(tune.state.values[index])});
    return series;
}

Chart paths_chart(std::string title, std::vector<Series> series) {
    Chart chart = {.kind = ChartKind::parameter,
                   .title = std::move(title),
                   .x_name = "iteration",
                   .series = std::move(series)};
    fit_axes(chart);
    return chart;
}

}  // namespace

double ChartPoint::error() const {
    return player ? std::abs(tamed(player->error.value_or(0))) : 0;
}

Chart make_chart(ChartKind kind, std::span<const Snapshot> snapshots) {
    constexpr std::array<std::string_view, kChartKinds.size()> kTitles = {
        "Training loss", "Validation loss", "Elo", "Samples per second", "Learning rate"};
    const bool has_epochs = kind == ChartKind::elo || counts_epochs(snapshots);
    Chart chart = {.kind = kind,
                   .title = std::string(kTitles.at(static_cast<size_t>(kind))),
                   .x_name = has_epochs ? "epoch" : "samples"};
    size_t place = 0;
    for (const Snapshot& snapshot : snapshots) {
        for (const RunView& run : snapshot.runs) {
            Series series = {.run = place++};
            series.points = kind == ChartKind::elo ? elo_points(snapshot, run)
                                                   : curve_points(curve_of(run.curves, kind),
                                                                  has_epochs ? run.status.epoch_size : 1);
            if (!series.points.empty()) {
                chart.series.push_back(std::move(series));
            }
        }
    }
    if (!chart.series.empty()) {
        fit_axes(chart);
    }
    return chart;
}

Chart make_parameter_chart(const TuneView& tune, size_t parameter) {
    return paths_chart(tune.state.settings.parameters[parameter].name, {path_series(tune, parameter)});
}

Chart make_moves_chart(const TuneView& tune) {
    std::vector<Series> all;
    for (const tune::Parameter& parameter : tune.state.settings.parameters) {
        for (ChartPoint& point : all.emplace_back(path_series(tune, all.size())).points) {
            point.y = tamed(moved_in_c_end(parameter, point.y));
        }
    }
    return paths_chart("Moves in units of c_end", std::move(all));
}

}  // namespace plyline::monitor
