// The layout of run-watch's screen, for any size of terminal.
#pragma once

#include <ftxui/dom/elements.hpp>

#include "monitor/chart.h"
#include "monitor/watcher.h"

namespace plyline::monitor {

// What the keys change.
struct Selection {
    size_t run = 0;    // The tunes come after the runs.
    size_t chart = 0;  // In kChartKinds.
    size_t first_rank = 0;
    size_t parameter = 0;
};

// Null if a run is selected.
const TuneView* selected_tune(const Snapshot& snapshot, const Selection& selection);

ftxui::Element dashboard(const View& view, const Selection& selection, int width, int height);

}  // namespace plyline::monitor
