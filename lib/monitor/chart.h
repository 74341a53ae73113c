// What a chart shows, whether it is then drawn in a terminal or in SVG.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "monitor/axis.h"
#include "monitor/experiment.h"

namespace plyline::monitor {

enum class ChartKind { loss, validation_loss, elo, speed, learning_rate, parameter };

// Those of training runs.
inline constexpr std::array kChartKinds = {ChartKind::loss, ChartKind::validation_loss, ChartKind::elo,
                                           ChartKind::speed, ChartKind::learning_rate};

struct ChartPoint {
    double x = 0;
    double y = 0;
    const RankedPlayer* player = nullptr;  // In the Elo chart.

    double error() const;
};

struct Series {
    size_t run = 0;  // Its place among the runs of all the snapshots, or among a tune's parameters,
                     // which decides its colour.
    std::vector<ChartPoint> points;
};

// Valid as long as its snapshots are.
struct Chart {
    ChartKind kind = ChartKind::loss;
    std::string title;
    std::string x_name;
    std::vector<Series> series;  // None of them is empty.
    Axis x;
    Axis y;
};

// Against epochs, unless the runs differ in their epoch size or none has finished one; then against samples.
Chart make_chart(ChartKind kind, std::span<const Snapshot> snapshots);

// The path of one parameter, from its start to its present value.
Chart make_parameter_chart(const TuneView& tune, size_t parameter);

// The paths of all, by moved_in_c_end().
Chart make_moves_chart(const TuneView& tune);

}  // namespace plyline::monitor
