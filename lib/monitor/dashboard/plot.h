// A chart drawn in braille dots.
#pragma once

#include <ftxui/dom/elements.hpp>

#include "monitor/chart.h"

namespace plyline::monitor {

ftxui::Color run_colour(size_t run);

// Fills so many cells, labels included. The run `on_top` is drawn over the others.
ftxui::Element plot(const Chart& chart, size_t on_top, int width, int height);

}  // namespace plyline::monitor
