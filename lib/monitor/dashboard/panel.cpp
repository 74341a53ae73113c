#include "monitor/dashboard/panel.h"

#include <fmt/format.h>

#include "monitor/dashboard/grid.h"
#include "monitor/dashboard/plot.h"

namespace plyline::monitor {

ftxui::Element panel(const std::string& title, ftxui::Element content, int width, int height) {
    using namespace ftxui;
    const Element heading = text(" " + fitted(title, width - kPanelColumns) + " ") | bold;
    return window(heading, hbox({text(" "), std::move(content) | flex, text(" ")})) |
           size(WIDTH, EQUAL, width) | size(HEIGHT, EQUAL, height);
}

ftxui::Element panel_of_lines(const std::string& title, ftxui::Elements lines, int width) {
    const int height = static_cast<int>(lines.size()) + kPanelRows;
    return panel(title, ftxui::vbox(std::move(lines)), width, height);
}

ftxui::Element chart_panel(const Chart& chart, size_t on_top, int width, int height) {
    const std::string title =
        fmt::format("{} by {}{}", chart.title, chart.x_name, chart.y.is_logarithmic() ? " (log)" : "");
    return panel(title, plot(chart, on_top, width - kPanelColumns, height - kPanelRows), width, height);
}

}  // namespace plyline::monitor
