#include "monitor/svg_chart.h"

#include <fmt/format.h>

#include "core/utf8.h"

namespace plyline::monitor {
namespace {

constexpr size_t kSheetColours = 8;
constexpr double kSvgWidth = 520;
constexpr double kSvgHeight = 260;
constexpr double kPlotLeft = 58;
constexpr double kPlotRight = kSvgWidth - 16;
constexpr double kPlotTop = 8;
constexpr double kPlotBottom = kSvgHeight - 40;
constexpr size_t kMostSvgTicks = 7;
constexpr size_t kMostMarkedPoints = 40;

double svg_x(const Chart& chart, double x) {
    return kPlotLeft + chart.x.share(x) * (kPlotRight - kPlotLeft);
}

double svg_y(const Chart& chart, double y) {
    return kPlotBottom - chart.y.share(y) * (kPlotBottom - kPlotTop);
}

std::string svg_axes(const Chart& chart) {
    std::string svg;
    for (const double tick : chart.y.ticks(kMostSvgTicks)) {
        const double y = svg_y(chart, tick);
        svg += fmt::format(
            R"(<path class="{}" d="M{} {:.1f}H{}"/><text x="{}" y="{:.1f}" text-anchor="end">{}</text>)",
            tick == 0 ? "zero" : "grid", kPlotLeft, y, kPlotRight, kPlotLeft - 8, y + 4, short_number(tick));
    }
    svg += fmt::format(R"(<path class="frame" d="M{} {}H{}"/>)", kPlotLeft, kPlotBottom, kPlotRight);
    for (const double tick : chart.x.ticks(kMostSvgTicks + 2)) {
        svg += fmt::format(
            R"(<path class="frame" d="M{0:.1f} {1}v4"/><text x="{0:.1f}" y="{2}" text-anchor="middle">{3}</text>)",
            svg_x(chart, tick), kPlotBottom, kPlotBottom + 18, short_number(tick));
    }
    return svg + fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)",
                             (kPlotLeft + kPlotRight) / 2, kSvgHeight - 4, chart.x_name);
}

std::string point_tooltip(const Chart& chart, const ChartPoint& point) {
    if (const RankedPlayer* player = point.player) {
        return fmt::format("{}: {}{}", player->name, rating_text(*player),
                           player->error ? fmt::format(" ± {:.1f}", *player->error) : "");
    }
    return fmt::format("{} {}: {}", chart.x_name, short_number(point.x, 4), short_number(point.y));
}

std::string svg_mark(const Chart& chart, const ChartPoint& point) {
    const double x = svg_x(chart, point.x);
    std::string svg;
    if (point.error() > 0) {
        svg = fmt::format(R"(<path class="error" d="M{0:.1f} {1:.1f}h6m-3 0V{2:.1f}m-3 0h6"/>)", x - 3,
                          svg_y(chart, point.y + point.error()), svg_y(chart, point.y - point.error()));
    }
    const bool is_bound = point.player != nullptr && !point.player->bound.empty();
    return svg + fmt::format(R"(<circle{} cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>)",
                             is_bound ? R"( class="bound")" : "", x, svg_y(chart, point.y),
                             point.player ? 3 : 2, html_text(point_tooltip(chart, point)));
}

std::string svg_series(const Chart& chart, const Series& series) {
    std::string svg = fmt::format(R"(<g class="{}"><polyline points=")", colour_class(series.run));
    for (const ChartPoint& point : series.points) {
        svg += fmt::format("{:.1f},{:.1f} ", svg_x(chart, point.x), svg_y(chart, point.y));
    }
    svg += R"("/>)";
    if (chart.kind == ChartKind::elo || series.points.size() <= kMostMarkedPoints) {
        for (const ChartPoint& point : series.points) {
            svg += svg_mark(chart, point);
        }
    }
    return svg + "</g>\n";
}

}  // namespace

std::string html_text(std::string_view text) {
    std::string escaped;
    for (const char letter : displayable(text)) {
        if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
            escaped += letter;
        } else {
            escaped += fmt::format("&#{};", static_cast<int>(letter));
        }
    }
    return escaped;
}

std::string colour_class(size_t run) {
    return fmt::format("c{}{}", run % kSheetColours, run / kSheetColours % 2 == 1 ? " dashed" : "");
}

std::string svg_chart(const Chart& chart) {
    std::string svg =
        fmt::format("<svg viewBox=\"0 0 {} {}\" role=\"img\" aria-label=\"{} against {}\">\n{}\n", kSvgWidth,
                    kSvgHeight, html_text(chart.title), chart.x_name, svg_axes(chart));
    for (const Series& series : chart.series) {
        svg += svg_series(chart, series);
    }
    return svg + "</svg>";
}

}  // namespace plyline::monitor
