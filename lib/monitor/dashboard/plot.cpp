#include "monitor/dashboard/plot.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <fmt/format.h>
#include <ftxui/dom/canvas.hpp>

namespace plyline::monitor {
namespace {

constexpr int kDotsAcross = 2;  // In a cell.
constexpr int kDotsDown = 4;

int dot_at(double share, int dots) {
    return static_cast<int>(std::lround(std::clamp(share, 0.0, 1.0) * (dots - 1)));
}

void draw_series(const Chart& chart, const Series& series, ftxui::Canvas& canvas) {
    const ftxui::Color colour = run_colour(series.run);
    const auto row_of = [&](double y) { return dot_at(1 - chart.y.share(y), canvas.height()); };
    // Points that share a column of dots are drawn as their mean, or noise would fill it.
    std::map<int, std::pair<double, double>> columns;
    for (const ChartPoint& point : series.points) {
        const int column = dot_at(chart.x.share(point.x), canvas.width());
        columns[column].first += point.y;
        columns[column].second += 1;
        if (point.error() > 0) {
            canvas.DrawPointLine(column, row_of(point.y + point.error()), column,
                                 row_of(point.y - point.error()), colour);
        }
    }
    std::optional<std::pair<int, int>> last;
    for (const auto& [column, sums] : columns) {
        const std::pair dot = {column, row_of(sums.first / sums.second)};
        const auto [from_column, from_row] = last.value_or(dot);
        canvas.DrawPointLine(from_column, from_row, dot.first, dot.second, colour);
        last = dot;
    }
}

std::string x_labels(const Chart& chart, int columns) {
    constexpr int kColumnsForLabel = 8;
    std::string line;
    for (const double tick : chart.x.ticks(columns / kColumnsForLabel)) {
        const std::string label = short_number(tick);
        const auto length = static_cast<int>(label.size());
        const int start =
            std::max(0, std::min(dot_at(chart.x.share(tick), columns) - length / 2, columns - length));
        if (line.empty() || std::cmp_greater(start, line.size())) {
            line.resize(start, ' ');
            line += label;
        }
    }
    return line;
}

}  // namespace

// From the terminal's own palette, so that they suit its background.
ftxui::Color run_colour(size_t run) {
    using ftxui::Color;
    constexpr std::array kPalette = {Color::Cyan,       Color::Yellow,      Color::Magenta,
                                     Color::Green,      Color::BlueLight,   Color::RedLight,
                                     Color::GreenLight, Color::MagentaLight};
    return kPalette.at(run % kPalette.size());
}

ftxui::Element plot(const Chart& chart, size_t on_top, int width, int height) {
    using namespace ftxui;
    const int rows = height - 1;
    if (chart.series.empty() || rows < 2) {
        return text(chart.series.empty() ? "nothing yet" : "") | dim | center;
    }
    std::vector<std::string> labels(rows);
    size_t label_width = 0;
    for (const double tick : chart.y.ticks(rows / 2 + 1)) {
        std::string& label = labels[dot_at(1 - chart.y.share(tick), rows * kDotsDown) / kDotsDown];
        label = short_number(tick);
        label_width = std::max(label_width, label.size());
    }
    Elements scale;
    for (const std::string& label : labels) {
        scale.push_back(text(fmt::format("{:>{}} {}", label, label_width, label.empty() ? "│" : "┤")));
    }

    const int columns = std::max(1, width - static_cast<int>(label_width) - 2);
    Canvas dots(columns * kDotsAcross, rows * kDotsDown);
    for (const bool is_on_top : {false, true}) {
        for (const Series& series : chart.series) {
            if ((series.run == on_top) == is_on_top) {
                draw_series(chart, series, dots);
            }
        }
    }
    return hbox({vbox(std::move(scale)) | dim,
                 vbox({canvas(std::move(dots)), text(x_labels(chart, columns)) | dim})});
}

}  // namespace plyline::monitor
