// The layout of run-watch's screen, for any size of terminal.
#pragma once

#include <ftxui/dom/elements.hpp>

#include "monitor/chart.h"
#include "monitor/watcher.h"

namespace plyline::monitor {

// What the keys change.
struct Selection {
    size_t run = 0;
    size_t chart = 0;  // In kChartKinds.
    size_t first_rank = 0;
};

ftxui::Element dashboard(const View& view, const Selection& selection, int width, int height);

}  // namespace plyline::monitor
