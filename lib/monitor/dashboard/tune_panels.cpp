#include "monitor/dashboard/tune_panels.h"

#include <algorithm>

#include <fmt/format.h>

#include "monitor/dashboard/grid.h"
#include "monitor/dashboard/panel.h"
#include "monitor/dashboard/plot.h"

namespace plyline::monitor {
namespace {

ftxui::Element parameters_panel(const TuneView& tune, size_t selected, int width, int height) {
    using namespace ftxui;
    const std::vector<tune::Parameter>& parameters = tune.state.settings.parameters;
    const size_t most = std::max(1, height - kPanelRows - 1);
    const size_t first = selected < most ? 0 : selected + 1 - most;
    std::vector<GridRow> rows;
    for (size_t index = first; index < std::min(parameters.size(), first + most); ++index) {
        const tune::Parameter& parameter = parameters[index];
        const double value = tune.state.values[index];
        const Decorator own = color(run_colour(index));
        rows.push_back({{parameter.name, index == selected ? own | inverted : own},
                        {parameter_figure(parameter.start)},
                        {parameter_figure(value), bold},
                        {fmt::format("{:+.2f}", moved_in_c_end(parameter, value))}});
    }
    const std::vector<GridColumn> columns = {{"name", GridColumn::Kind::name},
                                             {"start", GridColumn::Kind::number, 1},
                                             {"value"},
                                             {"moved", GridColumn::Kind::number, 2}};
    return panel(fmt::format("Parameter {} of {}", selected + 1, parameters.size()),
                 vbox(grid_lines(columns, rows, width - kPanelColumns)), width, height);
}

ftxui::Element paths_column(const TuneView& tune, size_t selected, int width, int height) {
    const Chart own = make_parameter_chart(tune, selected);
    if (height < 2 * kLeastChartRows) {
        return chart_panel(own, selected, width, height);
    }
    return ftxui::vbox({chart_panel(own, selected, width, height - height / 2),
                        chart_panel(make_moves_chart(tune), selected, width, height / 2)});
}

}  // namespace

ftxui::Element tune_panels(const TuneView& tune, size_t selected, int width, int height) {
    using namespace ftxui;
    constexpr int kLeastWidthForPaths = 64;
    const int inner_width = width - kPanelColumns;
    const Elements progress = {text(fitted(tune.summary(), inner_width)),
                               bar(tune.state.share_done(), std::max(0, inner_width), color(Color::Green))};
    const int rows = height - static_cast<int>(progress.size()) - kPanelRows;
    Element below = filler();
    if (rows > kPanelRows + 1 && width < kLeastWidthForPaths) {
        below = parameters_panel(tune, selected, width, rows);
    } else if (rows > kPanelRows + 1) {
        const int table_width = std::clamp(2 * width / 5, 40, 60);
        below = hbox({parameters_panel(tune, selected, table_width, rows),
                      paths_column(tune, selected, width - table_width, rows)});
    }
    return vbox({panel_of_lines("Tune " + tune.name, progress, width), below}) |
           size(HEIGHT, EQUAL, std::max(0, height));
}

}  // namespace plyline::monitor
